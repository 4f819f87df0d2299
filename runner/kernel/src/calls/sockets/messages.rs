//! The calls that send and receive with flags, addresses and passed descriptors.

use super::connections::Called;
use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::object::{ReadBuffer, WriteBuffer};
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::limits::Limit;
use crate::net::address::{Address, Domain, SocketType};
use crate::net::message::{Header, MessageFlags, Passed, Received};
use crate::net::options::Setting;
use crate::net::protocol::Outgoing;
use std::mem::take;

/// All of a call that sends, but for its bytes.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    pub to: Option<Address>,
    pub flags: MessageFlags,
    pub header: Header,
    pub descriptors: Vec<Fd>,
}

/// A buffer that one call can fill in several steps.
pub trait MessageBuffer: ReadBuffer {
    /// From now on it begins this many bytes further on.
    fn skip(&mut self, count: usize);
}

impl Context<'_> {
    /// Takes a reference to each of the descriptors' descriptions.
    fn retain_passed(&mut self, descriptors: &[Fd]) -> Result<Passed> {
        let all = descriptors
            .iter()
            .map(|fd| Ok(self.process.descriptors.get(*fd)?))
            .collect::<Result<Vec<_>>>()?;
        // What is on its way is in no table of descriptors, so it needs a bound of its own.
        let limit = self.kernel.config.limits.descriptors;
        if !all.is_empty() && self.kernel.net.passed as u64 > limit {
            return Err(Limit::Descriptors(limit).into());
        }
        all.iter().for_each(|description| self.kernel.descriptions.retain(*description));
        Ok(Passed(all))
    }

    pub fn send(&mut self, fd: Fd, bytes: WriteBuffer, envelope: &Envelope) -> Result<usize> {
        let socket @ Called { id, protocol, flags, .. } = self.begin_socket_call(fd)?;
        let to = envelope.to.as_ref().map(|address| self.target(socket, address)).transpose()?;
        // They go with the first bytes. Another protocol passes over them.
        let passes = self.thread.transferred == 0 && self.kernel.net.sockets[id].domain == Domain::Unix;
        let passed = self.retain_passed(if passes { &envelope.descriptors } else { &[] })?;
        let mut how = Outgoing { to, flags: flags | envelope.flags, header: envelope.header, passed };
        let result =
            self.write_with(fd, bytes, how.flags.contains(MessageFlags::DONT_WAIT), |os, _, rest| {
                protocol.send(os, id, rest, &mut how)
            });
        self.accept_passed(how.passed, 0)?;
        if !how.flags.contains(MessageFlags::NO_SIGNAL) {
            self.signal_if_broken_stream(fd, &result);
        }
        result
    }

    /// A write to `fd` has ended so. Of all sockets only a stream raises `SIGPIPE`, and only if no byte has gone.
    pub(crate) fn signal_if_broken_stream(&mut self, fd: Fd, result: &Result<usize>) {
        if matches!(result, Err(Error::Errno(Errno::Pipe)))
            && self.socket_state(fd).is_ok_and(|socket| socket.kind == SocketType::Stream)
        {
            self.raise_broken_pipe();
        }
    }

    /// How many bytes a call waits for, of the `room` that it has.
    fn least_to_receive(&self, socket: Called, flags: MessageFlags, room: usize) -> usize {
        let socket = &self.kernel.net.sockets[socket.id];
        match socket.kind {
            SocketType::Stream if flags.contains(MessageFlags::WAIT_ALL) => room,
            SocketType::Stream => room.min(socket.options.size(Setting::ReceiveLowWater)),
            _ => 0,
        }
    }

    pub fn receive(
        &mut self,
        fd: Fd,
        buffer: &mut dyn MessageBuffer,
        flags: MessageFlags,
    ) -> Result<Received> {
        let socket @ Called { description, id, protocol, .. } = self.begin_socket_call(fd)?;
        let (flags, peeks) = (flags | socket.flags, flags.contains(MessageFlags::PEEK));
        let least = self.least_to_receive(socket, flags, buffer.capacity());
        let (done, pending_error) = (self.thread.transferred, self.kernel.net.sockets[id].error);
        buffer.skip(done);
        let mut received = match protocol.receive(&mut self.services(), id, buffer, flags) {
            Ok(received) => received,
            Err(Error::Errno(Errno::Again)) => {
                return match self.not_ready(
                    description,
                    Readiness::READABLE,
                    flags.contains(MessageFlags::DONT_WAIT),
                ) {
                    Error::Errno(_) if done > 0 => Ok(Received::bytes(take(&mut self.thread.transferred))),
                    error => Err(error),
                };
            }
            // The call gives the bytes that it has, and leaves the error to the next.
            Err(Error::Errno(_)) if done > 0 => {
                self.kernel.net.sockets[id].error = pending_error;
                Received::default()
            }
            Err(error) => return Err(error),
        };
        self.note_transfer(received.len);
        let state = &self.kernel.net.sockets[id];
        let may_get_more = received.len > 0 && !received.is_at_boundary && state.readiness().is_empty();
        received.len += done;
        // A peek starts again from the first byte. On a Unix socket it never waits for more.
        if received.len < least
            && may_get_more
            && !flags.contains(MessageFlags::DONT_WAIT)
            && !(peeks && state.domain == Domain::Unix)
            && let wait @ Error::Blocked(_) = self.not_ready(description, Readiness::READABLE, false)
        {
            self.thread.transferred = if peeks { 0 } else { received.len };
            return Err(wait);
        }
        self.thread.transferred = 0;
        if peeks {
            received.passed.0.iter().for_each(|description| self.kernel.descriptions.retain(*description));
        }
        Ok(received)
    }

    /// Gives descriptors to the first `most` of the descriptions that were received, and drops the rest.
    pub fn accept_passed(&mut self, passed: Passed, most: usize) -> Result<Vec<Fd>> {
        let (kept, dropped) = passed.0.split_at(most.min(passed.count()));
        dropped.iter().for_each(|description| self.services().release(*description));
        kept.iter().map(|description| Ok(self.process.descriptors.insert(*description, 0)?)).collect()
    }
}
