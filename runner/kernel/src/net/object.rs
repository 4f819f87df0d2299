//! A socket as the object behind a descriptor, which hands the calls that all descriptors have to its protocol.

use super::message::{MessageFlags, Received};
use super::protocol::{Outgoing, Protocol};
use super::socket::SocketId;
use crate::error::Result;
use crate::fd::object::{Object, ReadBuffer, Services, WriteAt, WriteBuffer};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::Unnamed;
use crate::trace::event::Resource;

#[derive(Clone, Copy)]
pub(crate) struct OpenSocket {
    pub id: SocketId,
    pub protocol: &'static dyn Protocol,
    /// The channel of its connection. Without one, any other socket can reach it.
    pub channel: Option<u64>,
}

impl Object for OpenSocket {
    fn installed(&mut self, os: &mut Services, own: DescriptionId) {
        os.net.sockets[self.id].description = Some(own);
        self.protocol.catch_up(os, self.id, os.clock.elapsed());
    }

    fn resource(&self) -> Option<Resource<'static>> {
        Some(self.channel.map_or(Resource::Network, Resource::Channel))
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Socket { inode: self.id.0 }
    }

    fn is_networked(&self) -> bool {
        self.protocol.is_networked()
    }

    fn describe(&self, os: &Services) -> String {
        self.protocol.describe(os, self.id)
    }

    fn timeout(&self, os: &Services, wanted: Readiness) -> Option<u64> {
        let options = &os.net.sockets[self.id].options;
        if wanted == Readiness::WRITABLE { options.send_timeout } else { options.receive_timeout }
    }

    fn on_timer(&mut self, os: &mut Services, until: u64) {
        self.protocol.catch_up(os, self.id, until.max(os.clock.elapsed()));
    }

    fn read(&mut self, os: &mut Services, buffer: &mut dyn ReadBuffer, _: Option<u64>) -> Result<usize> {
        if buffer.capacity() == 0 {
            return Ok(0);
        }
        let Received { len, passed, .. } =
            self.protocol.receive(os, self.id, buffer, MessageFlags::empty())?;
        passed.0.into_iter().for_each(|description| os.release(description));
        Ok(len)
    }

    fn write(&mut self, os: &mut Services, bytes: WriteBuffer, _: WriteAt) -> Result<usize> {
        self.protocol.send(os, self.id, bytes, &mut Outgoing::default())
    }

    fn poll(&self, os: &Services) -> Result<Polled> {
        Ok(self.protocol.poll(os, self.id))
    }

    fn close(&mut self, os: &mut Services) {
        self.protocol.close(os, self.id);
    }
}
