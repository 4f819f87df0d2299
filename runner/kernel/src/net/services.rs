//! What every protocol asks of the kernel for a socket: a place in the table, wake-ups and timers.

use super::network::LateTraffic;
use super::socket::{Socket, SocketId};
use crate::error::Result;
use crate::fd::object::Services;
use crate::fd::readiness::Readiness;
use std::mem::take;

/// About a millisecond of a real machine's work, which is more than it does before it gets to a packet that it has put off.
const CALLS_BEFORE_ARRIVAL: u32 = 1_024;
/// What each socket counts towards the limit on buffers. Those in a listener's queue have no descriptor, so no other limit
/// would bound them.
const SOCKET_BYTES: usize = 1_024;

impl Services<'_> {
    pub(super) fn add_socket(&mut self, socket: Socket) -> Result<SocketId> {
        self.buffers.charge(SOCKET_BYTES)?;
        self.net.made += 1;
        self.net.sockets.0.insert(SocketId(self.net.made), socket);
        Ok(SocketId(self.net.made))
    }

    pub(super) fn remove_socket(&mut self, id: SocketId) {
        self.buffers.release(SOCKET_BYTES);
        self.net.sockets.0.remove(&id);
    }

    /// Tells whoever waits for a socket that it may be ready in one of these ways.
    pub(super) fn wake(&mut self, id: SocketId, readiness: Readiness) {
        if let Some(description) = self.net.sockets.0.get(&id).and_then(|socket| socket.description) {
            self.notify(description, readiness);
        }
    }

    /// As on Linux, a change of state is an edge for every kind of readiness.
    pub(super) fn wake_all(&mut self, id: SocketId) {
        self.wake(id, Readiness::all());
    }

    /// Has the socket's protocol catch up at a later time, if the socket has a description.
    pub(super) fn call_at(&mut self, id: SocketId, at: u64) {
        if let Some(description) = self.net.sockets[id].description {
            self.set_timer(description, at, at);
        }
    }

    /// The same for something that is late, and so may also be let in sooner.
    pub(super) fn expect_at(&mut self, id: SocketId, at: u64) {
        self.call_at(id, at);
        self.net.late.receivers.extend(self.net.sockets[id].description);
        self.net.late.until = self.net.late.until.max(at);
    }

    /// Counts a system call while something is late. Virtual time stands still for an event loop that always has work, so
    /// nothing would ever arrive for it. After enough calls, all does.
    pub(crate) fn hurry_late_traffic(&mut self) {
        let (late, now) = (&mut self.net.late, self.clock.elapsed());
        late.calls += 1;
        if late.until <= now {
            *late = LateTraffic::default();
        } else if late.calls >= CALLS_BEFORE_ARRIVAL {
            take(late)
                .receivers
                .into_iter()
                .for_each(|description| self.set_timer(description, now, u64::MAX));
        }
    }
}
