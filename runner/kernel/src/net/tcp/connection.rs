//! How a connection ends: closes and resets, on their way and as they arrive.

use super::state::{Phase, TcpState};
use crate::error::Errno;
use crate::fd::object::Services;
use crate::fd::readiness::Readiness;
use crate::net::inet::binding;
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::socket::{Shutdown, SocketId};
use crate::net::stream::Stream;
use ndwasm_model::factors::net::{self, Traffic};

impl Network {
    /// The other end of a socket's connection, if that still has it.
    pub(super) fn tcp_peer(&self, id: SocketId) -> Option<SocketId> {
        self.tcp[id].peer.filter(|peer| self.tcp.0.get(peer).is_some_and(|it| it.peer == Some(id)))
    }

    /// Whether enough has arrived for a reader to be woken.
    pub(super) fn has_enough_to_read(&self, id: SocketId) -> bool {
        let (state, options) = (&self.tcp[id], &self.sockets[id].options);
        let is_skipped = state.mark() == Some(0) && !options.is_on(Setting::UrgentInline);
        // A mark above the buffer's size could never be reached.
        let wanted = options.size(Setting::ReceiveLowWater).min(options.size(Setting::ReceiveBuffer));
        state.incoming.readable().len() >= wanted + usize::from(is_skipped)
    }
}

/// The connection is over, for whatever reason. What has arrived can still be read.
pub(super) fn finish(os: &mut Services, id: SocketId) {
    let state = &mut os.net.tcp[id];
    (state.phase, state.peer, state.reset_at) = (Phase::Closed, None, None);
    os.net.sockets[id].shutdown = Shutdown::all();
    if !os.net.endpoints[id].keeps_port {
        os.net.release_port(id);
    }
    os.wake_all(id);
}

pub(super) fn fail(os: &mut Services, id: SocketId, errno: Errno) {
    os.net.sockets[id].error = Some(errno);
    finish(os, id);
}

/// The end that closes first keeps its port for a while.
pub(super) fn begin_time_wait(os: &mut Services, id: SocketId) {
    let (port, claim) = (os.net.endpoints[id].local.port(), os.net.claim(id));
    os.net.tcp_ports.begin_time_wait(port, id, claim, os.clock.elapsed());
}

/// What is left of a closed peer goes as soon as it sends or gets a reset.
pub(super) fn end_peers_time_wait(os: &mut Services, id: SocketId) {
    if let (Some(peer), Some(address)) = (os.net.tcp[id].peer, os.net.endpoints[id].peer) {
        os.net.tcp_ports.end_time_wait(address.port(), peer);
    }
}

/// Takes in all that has arrived by `now`, and sets a timer for what comes next.
pub(super) fn take_in(os: &mut Services, id: SocketId, now: u64) {
    if os.net.tcp[id].incoming.arrive(now) && os.net.has_enough_to_read(id) {
        os.wake(id, Readiness::READABLE | Readiness::PRIORITY);
    }
    let state = &mut os.net.tcp[id];
    if state.is_connected() && state.incoming.has_ended() && !state.has_fin {
        state.has_fin = true;
        os.net.sockets[id].shutdown |= Shutdown::RECEIVE;
        if state.phase == Phase::FinWait {
            begin_time_wait(os, id);
            finish(os, id);
        } else {
            state.phase = Phase::CloseWait;
            os.wake_all(id);
        }
    }
    // A reset does not overtake what was sent before it.
    let state = &mut os.net.tcp[id];
    match state.incoming.next_arrival().or(state.reset_at) {
        Some(at) if at <= now => {
            let errno = if state.phase == Phase::CloseWait { Errno::Pipe } else { Errno::Connreset };
            fail(os, id, errno);
        }
        Some(at) if state.timer != Some(at) && os.net.sockets[id].description.is_some() => {
            state.timer = Some(at);
            os.expect_at(id, at);
        }
        _ => {}
    }
}

pub(super) fn send_reset(os: &mut Services, to: SocketId) {
    if os.net.tcp[to].reset_at.is_none() {
        let now = os.clock.elapsed();
        os.net.tcp[to].reset_at = Some(now.saturating_add(net::delay(os.oracle, Traffic::Close)));
        take_in(os, to, now);
    }
}

/// Tells the peer that nothing more will come.
pub(super) fn send_fin(os: &mut Services, id: SocketId) {
    let peer = os.net.tcp_peer(id);
    match os.net.tcp[id].phase {
        Phase::Established => os.net.tcp[id].phase = Phase::FinWait,
        Phase::CloseWait => finish(os, id),
        _ => return,
    }
    if let Some(peer) = peer {
        let now = os.clock.elapsed();
        os.net.tcp[peer].incoming.send_close(os.oracle, now);
        take_in(os, peer, now);
    }
}

/// Drops a connection at once, with all that is unread, and resets the peer.
pub(super) fn abort(os: &mut Services, id: SocketId) {
    match os.net.tcp_peer(id) {
        Some(peer) if peer != id => send_reset(os, peer),
        _ => end_peers_time_wait(os, id),
    }
    let state = &mut os.net.tcp[id];
    state.incoming.discard(os.buffers);
    (state.incoming, state.urgent, state.has_fin) = (Stream::default(), None, false);
    (state.phase, state.peer, state.reset_at) = (Phase::Closed, None, None);
}

pub(super) fn remove(os: &mut Services, id: SocketId) {
    if let Some(TcpState { mut incoming, .. }) = os.net.tcp.0.remove(&id) {
        incoming.discard(os.buffers);
    }
    binding::close(os, id);
}

/// Resets the connections that nobody has accepted.
pub(super) fn stop_listening(os: &mut Services, id: SocketId) {
    os.net.sockets[id].is_listening = false;
    os.net.tcp_ports.listeners.remove(&(os.net.endpoints[id].local.port(), id));
    for waiting in std::mem::take(&mut os.net.tcp[id].queue).into_all() {
        abort(os, waiting);
        remove(os, waiting);
    }
}

/// Makes a socket as good as new, but for its options and what `bind` named.
pub(super) fn disconnect(os: &mut Services, id: SocketId) {
    let was_in_use = os.net.sockets[id].is_listening || os.net.tcp[id].phase != Phase::Closed;
    if os.net.sockets[id].is_listening {
        stop_listening(os, id);
    } else if was_in_use {
        os.net.sockets[id].error = Some(Errno::Connreset);
    }
    abort(os, id);
    if was_in_use && !os.net.endpoints[id].keeps_port {
        os.net.release_port(id);
    }
    os.net.forget_route(id);
    os.net.sockets[id].shutdown = Shutdown::empty();
    os.wake(id, Readiness::ERROR);
}

pub(super) fn close(os: &mut Services, id: SocketId) {
    // What is on its way counts as arrived, as it would have without the delay.
    take_in(os, id, u64::MAX);
    let options = &os.net.sockets[id].options;
    if os.net.sockets[id].is_listening {
        stop_listening(os, id);
    } else if os.net.tcp[id].incoming.queued() > 0 || options.lingers && options.linger_seconds == 0 {
        abort(os, id);
    } else {
        send_fin(os, id);
        if os.net.tcp[id].phase == Phase::FinWait {
            begin_time_wait(os, id);
        }
    }
    remove(os, id);
}
