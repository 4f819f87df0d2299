//! The calls that read a socket's state and change its options.

use super::connections::Called;
use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::net::options::{Options, Setting};
use crate::net::socket::Socket;
use crate::process::table::ProcessIndex;

/// How much waits in a socket's queues.
#[derive(Clone, Copy, Debug)]
pub struct Queues {
    /// What a read could take, or the length of the next datagram.
    pub readable: u64,
    pub unsent: u64,
    /// Whether the next byte is the one that was sent out of band.
    pub is_at_mark: bool,
}

impl Context<'_> {
    pub fn socket_state(&mut self, fd: Fd) -> Result<&Socket> {
        let id = self.socket_of(fd)?.id;
        Ok(&self.kernel.net.sockets[id])
    }

    /// A number that no other socket of the run has.
    pub fn socket_number(&mut self, fd: Fd) -> Result<u64> {
        Ok(self.socket_of(fd)?.id.0)
    }

    /// For the options that are no numbers.
    pub fn socket_options(&mut self, fd: Fd) -> Result<&mut Options> {
        let id = self.socket_of(fd)?.id;
        Ok(&mut self.kernel.net.sockets[id].options)
    }

    pub fn set_socket_option(&mut self, fd: Fd, setting: Setting, value: i32) -> Result<()> {
        let Called { description, id, protocol, .. } = self.socket_of(fd)?;
        let mut os = self.services();
        match setting {
            Setting::V6Only if os.net.has_port(id) => return Err(Errno::Inval.into()),
            // To leave an interface takes privileges.
            Setting::Interface if os.net.sockets[id].options.is_on(setting) => return Err(Errno::Perm.into()),
            _ => os.net.sockets[id].options.set(setting, value)?,
        }
        let affected = match setting {
            Setting::SendBuffer => Readiness::WRITABLE,
            Setting::ReceiveLowWater => Readiness::READABLE,
            _ => return Ok(()),
        };
        if protocol.poll(&os, id).readiness.contains(affected) {
            os.notify(description, affected);
        }
        Ok(())
    }

    /// Gives the error that is pending, and clears it.
    pub fn take_socket_error(&mut self, fd: Fd) -> Result<Option<Errno>> {
        let id = self.begin_socket_call(fd)?.id;
        Ok(self.kernel.net.sockets[id].error.take())
    }

    /// Whoever made the other end of a Unix socket.
    pub fn peer_process(&mut self, fd: Fd) -> Result<Option<ProcessIndex>> {
        let id = self.socket_of(fd)?.id;
        Ok(self.kernel.net.peer_process(id))
    }

    pub fn socket_queues(&mut self, fd: Fd) -> Result<Queues> {
        let Called { id, protocol, .. } = self.begin_socket_call(fd)?;
        let os = self.services();
        if os.net.sockets[id].is_listening {
            return Err(Errno::Inval.into());
        }
        Ok(Queues {
            readable: protocol.poll(&os, id).bytes,
            unsent: protocol.unsent(&os, id) as u64,
            is_at_mark: protocol.is_at_mark(&os, id),
        })
    }
}
