//! The standard streams. Input is all there from the start, and output is kept, so neither ever waits.

use super::object::{Object, ReadBuffer, Services, WriteAt, WriteBuffer};
use super::readiness::{Polled, Readiness};
use crate::console::Stream;
use crate::error::{Errno, Result};
use ndwasm_model::factors::fs::Transfer;

pub(crate) struct Input;

pub(crate) struct Output(pub Stream);

impl Object for Input {
    fn read(
        &mut self,
        services: &mut Services,
        buffer: &mut dyn ReadBuffer,
        offset: Option<u64>,
    ) -> Result<usize> {
        if offset.is_some() {
            return Err(Errno::Spipe.into());
        }
        let len =
            services.transfer(Transfer::StreamRead, buffer.capacity().min(services.console.unread()))?;
        buffer.fill(services.console.read(len));
        Ok(len)
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        let mut polled = Polled::always(services.console.unread() as u64);
        polled.readiness.set(Readiness::HANGUP, polled.bytes == 0);
        polled.readiness.set(Readiness::WRITABLE, !services.fs.is_linux());
        Ok(polled)
    }
}

impl Object for Output {
    fn write(&mut self, services: &mut Services, bytes: WriteBuffer, at: WriteAt) -> Result<usize> {
        if at.offset.is_some() {
            return Err(Errno::Spipe.into());
        }
        let len = services.transfer(Transfer::StreamWrite, bytes.size())?;
        bytes.first(len).try_for_each(|piece| services.console.write(self.0, piece))?;
        Ok(len)
    }

    fn poll(&self, services: &Services) -> Result<Polled> {
        Ok(if services.fs.is_linux() {
            Polled { readiness: Readiness::WRITABLE, bytes: 0 }
        } else {
            Polled::always(1)
        })
    }
}
