//! The object behind a `signalfd`. It reads the pending signals of whichever thread uses it.

use super::number::{Signal, SignalSet};
use super::pending::{Details, Sent};
use crate::error::{Errno, Result};
use crate::fd::object::{Object, ReadBuffer, Services};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::trace::event::Resource;

/// The size of a `struct signalfd_siginfo`.
const RECORD: usize = 128;

#[derive(Default)]
pub(crate) struct SignalDescriptor {
    own: Option<DescriptionId>,
}

impl SignalDescriptor {
    fn wanted(&self, services: &Services) -> SignalSet {
        self.own.and_then(|own| services.signals.descriptors.get(&own)).copied().unwrap_or_default()
    }
}

fn record(signal: Signal, Details { code, sender, user, value }: Details) -> [u8; RECORD] {
    let mut record = [0; RECORD];
    let mut put = |offset: usize, bytes: &[u8]| record[offset..][..bytes.len()].copy_from_slice(bytes);
    put(0, &[signal.number()]);
    put(8, &[code as u32, sender, user].map(u32::to_le_bytes).concat());
    if code > 0 {
        put(40, &(value as u32).to_le_bytes());
    } else {
        put(44, &(value as u32).to_le_bytes());
        put(48, &value.to_le_bytes());
    }
    record
}

impl Object for SignalDescriptor {
    fn installed(&mut self, _: &mut Services, own: DescriptionId) {
        self.own = Some(own);
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::ThreadLife)
    }

    fn describe(&self, services: &Services) -> String {
        let names = Vec::from_iter(self.wanted(services).iter().map(|signal| signal.to_string()));
        format!("a signalfd for {}", if names.is_empty() { "no signal".to_owned() } else { names.join(", ") })
    }

    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        offset: Option<u64>,
    ) -> Result<usize> {
        if offset.is_some() {
            return Err(Errno::Spipe.into());
        }
        if buffer.capacity() < RECORD {
            return Err(Errno::Inval.into());
        }
        let (wanted, mut bytes) = (self.wanted(services), Vec::new());
        let Services { signals, thread, clock, oracle, .. } = services;
        while bytes.len() + RECORD <= buffer.capacity()
            && let Some(Sent { signal, cause }) =
                signals.take(thread.process, signals.running(thread.id), wanted, clock)
        {
            bytes.extend(record(signal, cause.details(oracle)));
        }
        if bytes.is_empty() {
            return Err(Errno::Again.into());
        }
        buffer.fill(&bytes);
        Ok(bytes.len())
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        let Services { signals, thread, .. } = services;
        let pending = signals.pending(thread.process, signals.running(thread.id)) & self.wanted(services);
        let readiness = if pending.is_empty() { Readiness::empty() } else { Readiness::READABLE };
        Ok(Polled { readiness, bytes: 0 })
    }

    fn close(&mut self, services: &mut Services) {
        self.own.iter().for_each(|own| _ = services.signals.descriptors.remove(own));
    }
}
