//! An eventfd: a counter that writes add to and reads take from.

use crate::error::{Errno, Result};
use crate::fd::buffer::{ReadBuffer, WriteBuffer};
use crate::fd::object::{Object, Services, Whence, WriteAt};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::Unnamed;
use crate::trace::event::Resource;

const LARGEST: u64 = u64::MAX - 1;

pub(crate) struct Counter {
    channel: u64,
    own: Option<DescriptionId>,
    count: u64,
    /// Whether a read takes one, and not all.
    is_semaphore: bool,
}

impl Counter {
    pub fn new(services: &mut Services, count: u64, is_semaphore: bool) -> Counter {
        Counter { channel: services.new_channel(), own: None, count, is_semaphore }
    }
}

impl Object for Counter {
    fn installed(&mut self, _: &mut Services, own: DescriptionId) {
        self.own = Some(own);
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::Channel(self.channel))
    }

    fn describe(&self, _: &Services) -> String {
        format!("eventfd {}", self.channel)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Anonymous("[eventfd]")
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        _: Option<u64>,
    ) -> Result<usize> {
        let taken = match self.count {
            _ if buffer.capacity() < size_of::<u64>() => return Err(Errno::Inval.into()),
            0 => return Err(Errno::Again.into()),
            _ if self.is_semaphore => 1,
            all => all,
        };
        self.count -= taken;
        buffer.fill(&taken.to_le_bytes());
        self.own.into_iter().for_each(|own| services.notify(own, Readiness::WRITABLE));
        Ok(size_of::<u64>())
    }

    fn write(&mut self, services: &mut Services, bytes: WriteBuffer, _: WriteAt) -> Result<usize> {
        let word = (bytes.size() == size_of::<u64>()).then(|| bytes.0.concat().try_into().ok()).flatten();
        let added = word.map(u64::from_le_bytes).filter(|added| *added <= LARGEST).ok_or(Errno::Inval)?;
        if added > LARGEST - self.count {
            return Err(Errno::Again.into());
        }
        self.count += added;
        self.own.into_iter().for_each(|own| services.notify(own, Readiness::READABLE));
        Ok(size_of::<u64>())
    }

    fn poll(&self, _: &Services) -> Result<Polled> {
        let mut readiness = Readiness::empty();
        readiness.set(Readiness::READABLE, self.count > 0);
        readiness.set(Readiness::WRITABLE, self.count < LARGEST);
        Ok(Polled { readiness, bytes: 0 })
    }

    /// Linux lets it seek, to no effect.
    fn seek(&mut self, _: &mut Services, _: Whence, _: i64) -> Result<u64> {
        Ok(0)
    }
}
