//! An instance of inotify. Its watches and events are in the file system, where they come about.

use crate::error::{Errno, Result};
use crate::fd::buffer::ReadBuffer;
use crate::fd::object::{Object, Services, Whence};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::Unnamed;
use crate::trace::event::Resource;

pub(crate) struct Inotify {
    channel: u64,
    own: Option<DescriptionId>,
}

impl Inotify {
    pub fn new(services: &mut Services) -> Inotify {
        Inotify { channel: services.new_channel(), own: None }
    }
}

impl Object for Inotify {
    fn installed(&mut self, services: &mut Services, own: DescriptionId) {
        self.own = Some(own);
        services.fs.watches.open(own);
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::Channel(self.channel))
    }

    fn describe(&self, _: &Services) -> String {
        format!("inotify instance {}", self.channel)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Anonymous("inotify")
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        _: Option<u64>,
    ) -> Result<usize> {
        let bytes = services.fs.watches.read(self.own.ok_or(Errno::Badf)?, buffer.capacity())?;
        buffer.fill(&bytes);
        Ok(bytes.len())
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        let bytes = self.own.map_or(0, |own| services.fs.watches.unread(own)) as u64;
        Ok(Polled { readiness: if bytes > 0 { Readiness::READABLE } else { Readiness::empty() }, bytes })
    }

    /// Linux lets it seek, to no effect.
    fn seek(&mut self, _: &mut Services, _: Whence, _: i64) -> Result<u64> {
        Ok(0)
    }

    fn close(&mut self, services: &mut Services) {
        self.own.into_iter().for_each(|own| services.fs.watches.close(own));
    }
}
