//! Sends and receives a connection's bytes.

use super::connection::{end_peers_time_wait, fail, send_reset, take_in};
use super::state::{Phase, Urgent};
use crate::error::{Errno, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::Readiness;
use crate::net::message::{MessageFlags, Received};
use crate::net::network::Network;
use crate::net::options::Setting;
use crate::net::socket::{Shutdown, SocketId};

/// Unless its size was set, Linux grows a connection's send buffer at once to hold some of loopback's large segments.
const GROWN_SEND_BUFFER: usize = 2_626_560;

/// How full the way from a socket to its peer is.
pub(super) struct Load {
    queued: usize,
    send_buffer: usize,
    receive_buffer: usize,
}

impl Load {
    pub fn of(net: &Network, id: SocketId) -> Load {
        let chosen = net.sockets[id].options.chosen(Setting::SendBuffer);
        let peer = net.tcp_peer(id);
        Load {
            queued: peer.map_or(0, |peer| net.tcp[peer].incoming.queued()),
            send_buffer: chosen.map_or(GROWN_SEND_BUFFER, |size| size as usize),
            receive_buffer: net.sockets[peer.unwrap_or(id)].options.size(Setting::ReceiveBuffer),
        }
    }

    /// What does not fit into the peer's buffer.
    pub fn unsent(&self) -> usize {
        self.queued.saturating_sub(self.receive_buffer)
    }

    fn room(&self) -> usize {
        (self.send_buffer + self.receive_buffer).saturating_sub(self.queued)
    }

    /// Linux says so once a third of the send buffer is free, though it takes a write sooner.
    pub fn is_writable(&self) -> bool {
        3 * self.unsent() <= 2 * self.send_buffer
    }
}

pub(super) fn send(
    os: &mut Services,
    id: SocketId,
    bytes: WriteBuffer,
    flags: MessageFlags,
) -> Result<usize> {
    // A write that has sent some bytes gives their count, and leaves the error to the next.
    if os.thread.transferred == 0 {
        os.net.sockets[id].take_error()?;
    }
    match os.net.tcp[id].phase {
        Phase::SynSent { .. } => return Err(Errno::Again.into()),
        Phase::Established | Phase::CloseWait if !os.net.sockets[id].shutdown.contains(Shutdown::SEND) => {}
        _ => return Err(Errno::Pipe.into()),
    }
    let len = bytes.size().min(Load::of(os.net, id).room());
    if len == 0 {
        os.net.tcp[id].lacks_room |= bytes.size() > 0;
        return if bytes.size() == 0 { Ok(0) } else { Err(Errno::Again.into()) };
    }
    // A peer that will never read them answers the bytes with a reset. The write itself succeeds.
    let Some(peer) = os.net.tcp_peer(id) else {
        end_peers_time_wait(os, id);
        send_reset(os, id);
        return Ok(len);
    };
    if os.net.tcp[peer].phase == Phase::FinWait && os.net.sockets[peer].shutdown.is_all() {
        fail(os, peer, Errno::Connreset);
        send_reset(os, id);
        return Ok(len);
    }
    let (now, state) = (os.clock.elapsed(), &mut os.net.tcp[peer]);
    let is_urgent = flags.contains(MessageFlags::URGENT) && len == bytes.size();
    // An earlier urgent byte becomes an ordinary one, unless the reader is about to skip it.
    if is_urgent && state.mark() == Some(0) && !os.net.sockets[peer].options.is_on(Setting::UrgentInline) {
        state.incoming.consume(os.buffers, 1);
    }
    let before = state.incoming.readable().len();
    state.incoming.send(os.buffers, os.oracle, now, bytes, len)?;
    if is_urgent {
        state.urgent = Some(Urgent { position: state.incoming.write_position() - 1, is_taken: false });
    }
    if state.incoming.readable().len() > before && (is_urgent || os.net.has_enough_to_read(peer)) {
        os.wake(peer, Readiness::READABLE | Readiness::PRIORITY);
    }
    take_in(os, peer, now);
    Ok(len)
}

fn receive_urgent(
    os: &mut Services,
    id: SocketId,
    buffer: &mut dyn ReadBuffer,
    flags: MessageFlags,
) -> Result<Received> {
    let (state, is_inline) = (&mut os.net.tcp[id], os.net.sockets[id].options.is_on(Setting::UrgentInline));
    let (Some(mark), Some(urgent @ Urgent { is_taken: false, .. }), false) =
        (state.mark(), &mut state.urgent, is_inline)
    else {
        return Err(Errno::Inval.into());
    };
    if state.phase == Phase::Closed && !state.has_fin {
        return Err(Errno::Notconn.into());
    }
    urgent.is_taken = !flags.contains(MessageFlags::PEEK);
    let len = buffer.capacity().min(1);
    if !flags.contains(MessageFlags::TRUNCATE) {
        buffer.fill(&state.incoming.readable()[mark..][..len]);
    }
    Ok(Received { cut_off: 1 - len, is_urgent: true, is_at_boundary: true, ..Received::bytes(len) })
}

/// Takes `len` bytes out of the queue, and tells the peer if it can write again.
fn consume(os: &mut Services, id: SocketId, len: usize) {
    let waits = |peer: &SocketId| os.net.tcp[*peer].lacks_room || !Load::of(os.net, *peer).is_writable();
    let peer = os.net.tcp_peer(id).filter(waits);
    let state = &mut os.net.tcp[id];
    state.incoming.consume(os.buffers, len);
    state.urgent.take_if(|urgent| urgent.position < state.incoming.read_position());
    if let Some(peer) = peer.filter(|peer| Load::of(os.net, *peer).is_writable()) {
        os.net.tcp[peer].lacks_room = false;
        os.wake(peer, Readiness::WRITABLE);
    }
}

pub(super) fn receive(
    os: &mut Services,
    id: SocketId,
    buffer: &mut dyn ReadBuffer,
    flags: MessageFlags,
) -> Result<Received> {
    if os.net.sockets[id].is_listening {
        return Err(Errno::Notconn.into());
    }
    if flags.contains(MessageFlags::URGENT) {
        return receive_urgent(os, id, buffer, flags);
    }
    // A read stops before the urgent byte, and the next one skips that.
    let (state, socket) = (&os.net.tcp[id], &os.net.sockets[id]);
    let (readable, mark) = (state.incoming.readable(), state.mark());
    let skipped =
        usize::from(mark == Some(0) && !socket.options.is_on(Setting::UrgentInline) && buffer.capacity() > 0);
    let bytes = &readable[skipped..mark.filter(|mark| *mark > 0).unwrap_or(readable.len())];
    let (len, is_empty) = (bytes.len().min(buffer.capacity()), bytes.is_empty());
    if !flags.contains(MessageFlags::TRUNCATE) {
        buffer.fill(&bytes[..len]);
    }
    if !flags.contains(MessageFlags::PEEK) {
        consume(os, id, skipped + len);
    }
    let (state, socket) = (&os.net.tcp[id], &mut os.net.sockets[id]);
    if is_empty && !state.has_fin {
        socket.take_error()?;
        if !socket.shutdown.contains(Shutdown::RECEIVE) {
            return Err(if state.phase == Phase::Closed { Errno::Notconn } else { Errno::Again }.into());
        }
    }
    Ok(Received { is_at_boundary: mark == Some(len), ..Received::bytes(len) })
}
