//! Sends and receives on Unix sockets: bytes on a stream, and whole messages on the other two types.

use super::connection::set_peer;
use super::state::Record;
use super::{names, queue};
use crate::error::{Errno, Error, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::Readiness;
use crate::net::address::{Address, SocketType};
use crate::net::message::{MessageFlags, Passed, Received};
use crate::net::options::Setting;
use crate::net::protocol::{Outgoing, Target};
use crate::net::socket::{Shutdown, Socket, SocketId};

/// Linux cuts a write to a stream into pieces of at most this many bytes, and of less than half the buffer.
const LONGEST_PIECE: usize = 36_544;
/// What a message must leave free of the send buffer.
const MESSAGE_MARGIN: usize = 32;

fn check_open(socket: &Socket, direction: Shutdown) -> Result<()> {
    if socket.shutdown.contains(direction) { Err(Errno::Pipe.into()) } else { Ok(()) }
}

pub(super) fn send_bytes(
    os: &mut Services,
    id: SocketId,
    bytes: WriteBuffer,
    how: &mut Outgoing,
) -> Result<usize> {
    let peer = match (os.net.unix[id].peer_id(), how.to) {
        (Some(peer), None) => peer,
        (Some(_), Some(_)) => return Err(Errno::Isconn.into()),
        (None, Some(_)) => return Err(Errno::Notsup.into()),
        (None, None) => return Err(Errno::Notconn.into()),
    };
    // A peer that is gone has shut this socket down.
    check_open(&os.net.sockets[id], Shutdown::SEND)?;
    let piece = LONGEST_PIECE.min(os.net.sockets[id].options.size(Setting::SendBuffer) / 2 - 64);
    let (mut sent, size) = (0, bytes.size());
    while sent < size && os.net.has_room_to_send(id) {
        let (rest, len) = (Vec::from_iter(bytes.after(sent)), piece.min(size - sent));
        queue::push(os, [id, peer], WriteBuffer(&rest), len, &mut how.passed)?;
        sent += len;
    }
    if sent == 0 && size > 0 { Err(Errno::Again.into()) } else { Ok(sent) }
}

pub(super) fn send_message(
    os: &mut Services,
    id: SocketId,
    bytes: WriteBuffer,
    how: &mut Outgoing,
) -> Result<usize> {
    let to = how.to.filter(|_| os.net.sockets[id].kind == SocketType::Datagram);
    to.iter().try_for_each(|to| names::check_form(to.address))?;
    os.net.name_if_needed(id)?;
    let socket = &mut os.net.sockets[id];
    if bytes.size() > socket.options.size(Setting::SendBuffer) - MESSAGE_MARGIN {
        return Err(Errno::Msgsize.into());
    }
    socket.take_error()?;
    check_open(socket, Shutdown::SEND)?;
    if !os.net.has_room_to_send(id) {
        return Err(Errno::Again.into());
    }
    let delivered = deliver(os, id, to, bytes, &mut how.passed);
    // By now Linux has taken room for the message. It reports that as new room if nobody gets the message.
    if matches!(delivered, Err(Error::Errno(errno)) if errno != Errno::Again) && os.net.is_writable(id) {
        os.wake(id, Readiness::WRITABLE);
    }
    delivered
}

fn deliver(
    os: &mut Services,
    id: SocketId,
    to: Option<Target>,
    bytes: WriteBuffer,
    passed: &mut Passed,
) -> Result<usize> {
    let receiver = match (to, os.net.unix_peer(id)) {
        (Some(to), _) => names::find(os.net, id, to)?,
        (None, Some(peer)) => peer,
        (None, None) if os.net.unix[id].peer.is_none() => return Err(Errno::Notconn.into()),
        (None, None) => {
            set_peer(os, id, None);
            return Err(Errno::Connrefused.into());
        }
    };
    os.net.check_may_send(id, receiver)?;
    check_open(&os.net.sockets[receiver], Shutdown::RECEIVE)?;
    let is_refused = receiver != id && os.net.is_crowded(receiver, id);
    if !is_refused {
        queue::push(os, [id, receiver], bytes, bytes.size(), passed)?;
    }
    if os.net.is_crowded(receiver, id) {
        os.net.unix[receiver].waiters.insert(id);
    }
    if is_refused { Err(Errno::Again.into()) } else { Ok(bytes.size()) }
}

/// What a receiver is told of a record besides its bytes.
fn about(socket: &Socket, record: &Record) -> Received {
    Received {
        from: record.sender.address.get().cloned().map(Address::Unix),
        sender: socket.options.is_on(Setting::PassCredentials).then_some(record.process),
        ..Received::default()
    }
}

/// A read ends with a piece that has descriptions, and before one from another process if it is to say who sent them.
pub(super) fn receive_bytes(
    os: &mut Services,
    id: SocketId,
    buffer: &mut dyn ReadBuffer,
    flags: MessageFlags,
) -> Result<Received> {
    let (socket, state) = (&mut os.net.sockets[id], &os.net.unix[id]);
    if state.peer.is_none() {
        return Err(Errno::Inval.into());
    }
    let Some(first) = state.records.front() else {
        socket.take_error()?;
        let has_ended = socket.shutdown.contains(Shutdown::RECEIVE);
        return if has_ended { Ok(Received::default()) } else { Err(Errno::Again.into()) };
    };
    let (mut received, mut pieces, room) = (about(socket, first), Vec::new(), buffer.capacity());
    for record in &state.records {
        if received.sender.is_some_and(|sender| sender != record.process) {
            received.is_at_boundary = true;
            break;
        }
        let len = record.len.min(room - received.len);
        pieces.push(len);
        received.len += len;
        received.passed = Passed(record.passed.clone());
        received.is_at_boundary = !record.passed.is_empty();
        if received.is_at_boundary || received.len == room {
            break;
        }
    }
    buffer.fill(&state.bytes.readable()[..received.len]);
    if !flags.contains(MessageFlags::PEEK) {
        pieces.into_iter().for_each(|len| _ = queue::consume(os, id, len));
    }
    Ok(received)
}

pub(super) fn receive_message(
    os: &mut Services,
    id: SocketId,
    buffer: &mut dyn ReadBuffer,
    flags: MessageFlags,
) -> Result<Received> {
    let (socket, state) = (&mut os.net.sockets[id], &os.net.unix[id]);
    let is_connection = socket.kind == SocketType::Packets;
    socket.take_error()?;
    let Some(record) = state.records.front() else {
        let has_ended = socket.shutdown.contains(Shutdown::RECEIVE)
            && (is_connection || !flags.contains(MessageFlags::DONT_WAIT));
        return if has_ended { Ok(Received::default()) } else { Err(Errno::Again.into()) };
    };
    let len = record.len.min(buffer.capacity());
    buffer.fill(&state.bytes.readable()[..len]);
    let received = Received {
        len,
        cut_off: record.len - len,
        passed: Passed(record.passed.clone()),
        ..about(socket, record)
    };
    if !flags.contains(MessageFlags::PEEK) {
        queue::consume(os, id, usize::MAX);
    }
    Ok(received)
}
