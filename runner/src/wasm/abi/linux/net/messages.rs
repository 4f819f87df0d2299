//! Sends and receives: `sendto`, `sendmsg` and `sendmmsg`, and their counterparts.

use super::{addresses, control};
use crate::wasm::abi::linux::files::arguments::int;
use crate::wasm::abi::linux::files::transfer::{Buffers, MOST_BUFFERS, Scatter};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs, write_longs};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::sockets::messages::{Envelope, MessageBuffer};
use ndwasm_kernel::fd::object::{ReadBuffer, WriteBuffer};
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::net::message::{MessageFlags, Received};
use ndwasm_kernel::{Capability, Errno, Error, Result};
use ndwasm_model::units;
use syscalls::x86_64::Sysno;

const MSG_OOB: u64 = 1;
const MSG_CTRUNC: u64 = 8;
const MSG_TRUNC: u64 = 0x20;
const MSG_DONTWAIT: u64 = 0x40;
const MSG_ERRQUEUE: u64 = 0x2000;
const MSG_WAITFORONE: u64 = 0x1_0000;
const MSG_FASTOPEN: u64 = 0x2000_0000;
const MSG_CMSG_CLOEXEC: u64 = 0x4000_0000;
/// As on Linux, a flag that means nothing to the call is passed over.
const FLAGS: [(u64, MessageFlags); 7] = [
    (MSG_OOB, MessageFlags::URGENT),
    (2, MessageFlags::PEEK),
    (MSG_TRUNC, MessageFlags::TRUNCATE),
    (MSG_DONTWAIT, MessageFlags::DONT_WAIT),
    (0x100, MessageFlags::WAIT_ALL),
    (0x4000, MessageFlags::NO_SIGNAL),
    (0x8000, MessageFlags::MORE),
];

/// The offsets in `struct msghdr` of what a receive writes. In a `struct mmsghdr` the count of bytes follows that.
const NAME_LEN: u64 = 8;
const CONTROL_LEN: u64 = 40;
const MESSAGE_FLAGS: u64 = 48;
const MOVED: u64 = 56;
const MMSGHDR_SIZE: u64 = 64;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, f] = syscall.args;
    let (fd, one) = (a as Fd, Buffers::One { address: b, len: c });
    let answer = match syscall.known()? {
        Sysno::sendto => send_to(call, fd, one, int(d), e, f as u32),
        Sysno::recvfrom => receive_from(call, fd, one, int(d), e, f),
        Sysno::sendmsg => send_message(call, fd, b, int(c)),
        Sysno::recvmsg => receive_message(call, fd, b, int(c)),
        Sysno::sendmmsg => send_many(call, fd, b, int(c), int(d)),
        Sysno::recvmmsg => receive_many(call, fd, b, int(c), int(d), e),
        _ => return None,
    };
    // A bad descriptor is reported before a bad argument.
    Some(match answer {
        Err(Error::Errno(errno @ (Errno::Fault | Errno::Inval | Errno::Msgsize))) => {
            call.os.socket_state(fd).and(Err(errno.into()))
        }
        answer => answer,
    })
}

fn message_flags(bits: u64) -> MessageFlags {
    FLAGS.into_iter().filter(|(bit, _)| bits & bit != 0).map(|(_, flag)| flag).collect()
}

/// A `struct msghdr`. The upper halves of its lengths are padding to musl, and may have any value.
struct Message {
    name: u64,
    name_len: u32,
    buffers: Buffers,
    control: u64,
    control_len: u32,
}

impl Message {
    fn read(call: &HostCall, address: u64) -> Result<Message> {
        let [name, name_len, list, count, control, control_len, _] = read_longs(call, address)?;
        let name_len =
            if name == 0 { 0 } else { u32::try_from(name_len as i32).map_err(|_| Errno::Inval)? };
        if int(count) > MOST_BUFFERS {
            return Err(Errno::Msgsize.into());
        }
        let buffers = Buffers::List { address: list, count: int(count) };
        Ok(Message { name, name_len, buffers, control, control_len: control_len as u32 })
    }
}

fn send(call: &mut HostCall, fd: Fd, buffers: Buffers, bits: u64, envelope: Envelope) -> Answer {
    if bits & MSG_FASTOPEN != 0 {
        return lacking(call, Capability::Feature("TCP Fast Open"));
    }
    let pieces = buffers.decode(call)?;
    let bytes = pieces.iter().map(|&[address, len]| Ok(call.memory.bytes(address, len)?));
    let envelope = Envelope { flags: message_flags(bits), ..envelope };
    Ok(call.os.send(fd, WriteBuffer(&bytes.collect::<Result<Vec<_>>>()?), &envelope)? as u64)
}

fn send_to(call: &mut HostCall, fd: Fd, buffer: Buffers, bits: u64, name: u64, len: u32) -> Answer {
    let to = (name != 0 && len != 0).then(|| addresses::read(&call.memory, name, len)).transpose()?;
    send(call, fd, buffer, bits, Envelope { to, ..Envelope::default() })
}

fn send_message(call: &mut HostCall, fd: Fd, address: u64, bits: u64) -> Answer {
    let Message { name, name_len, buffers, control, control_len } = Message::read(call, address)?;
    let to = (name_len != 0).then(|| addresses::read(&call.memory, name, name_len.min(addresses::LONGEST)));
    let mut envelope = Envelope { to: to.transpose()?, ..Envelope::default() };
    if control_len > 0 {
        let domain = call.os.socket_state(fd)?.domain;
        control::read(call, domain, control, control_len, &mut envelope)?;
    }
    send(call, fd, buffers, bits, envelope)
}

/// The guest's buffers, less the part that an earlier step of the call has filled.
struct Rest<'a, 'm> {
    memory: &'a mut GuestMemory<'m>,
    pieces: Vec<[u64; 2]>,
}

impl ReadBuffer for Rest<'_, '_> {
    fn capacity(&self) -> usize {
        self.pieces.iter().map(|[_, len]| *len as usize).sum()
    }

    fn fill_after(&mut self, filled: usize, bytes: &[u8]) {
        Scatter { memory: self.memory, pieces: &self.pieces }.fill_after(filled, bytes);
    }
}

impl MessageBuffer for Rest<'_, '_> {
    fn skip(&mut self, mut count: usize) {
        for [address, len] in &mut self.pieces {
            let skipped = (count as u64).min(*len);
            (*address, *len, count) = (*address + skipped, *len - skipped, count - skipped as usize);
        }
    }
}

fn receive(call: &mut HostCall, fd: Fd, buffers: Buffers, bits: u64) -> Result<Received> {
    // No option that would fill the queue of errors can be set.
    if bits & MSG_ERRQUEUE != 0 {
        return call.os.socket_state(fd).and(Err(Errno::Again.into()));
    }
    let pieces = buffers.decode_to_fill(call)?;
    call.os.receive(fd, &mut Rest { memory: &mut call.memory, pieces }, message_flags(bits))
}

fn count_of(received: &Received, bits: u64) -> u64 {
    (received.len + if bits & MSG_TRUNC != 0 && !received.is_urgent { received.cut_off } else { 0 }) as u64
}

fn receive_from(call: &mut HostCall, fd: Fd, buffer: Buffers, bits: u64, name: u64, len: u64) -> Answer {
    let received = receive(call, fd, buffer, bits)?;
    let count = count_of(&received, bits);
    call.os.accept_passed(received.passed, 0)?;
    if name != 0 {
        addresses::write(&mut call.memory, received.from.as_ref(), name, len)?;
    }
    Ok(count)
}

fn receive_message(call: &mut HostCall, fd: Fd, address: u64, bits: u64) -> Answer {
    let Message { name, buffers, control, control_len, .. } = Message::read(call, address)?;
    let received = receive(call, fd, buffers, bits)?;
    let count = count_of(&received, bits);
    let is_usable = call.memory.bytes(control, control_len).is_ok();
    let mut writer = control::Writer::new(if is_usable { control_len as usize } else { 0 });
    writer.put_header(received.header, received.is_ipv6);
    received.sender.into_iter().for_each(|process| writer.put_credentials(call, process));
    writer.put_descriptors(call, received.passed, bits & MSG_CMSG_CLOEXEC != 0)?;
    if !writer.bytes.is_empty() {
        call.memory.write(control, &writer.bytes)?;
    }
    if name != 0 {
        addresses::write(&mut call.memory, received.from.as_ref(), name, address + NAME_LEN)?;
    }
    let flags =
        [(MSG_TRUNC, received.cut_off > 0), (MSG_CTRUNC, writer.is_truncated), (MSG_OOB, received.is_urgent)];
    let flags = flags
        .into_iter()
        .filter(|(_, is_set)| *is_set)
        .fold(bits & MSG_CMSG_CLOEXEC, |all, (bit, _)| all | bit);
    call.memory.write_words(address + MESSAGE_FLAGS, &[flags as u32])?;
    write_longs(call, address + CONTROL_LEN, &[writer.bytes.len() as u64]).map(|_| count)
}

/// Moves the messages of a list one by one, from where the call was when it last had to wait. `step` is given the place of
/// one in the list and its address, and gives its count of bytes and whether to go on.
fn in_turn(
    call: &mut HostCall,
    list: u64,
    count: u64,
    mut step: impl FnMut(&mut HostCall, u64, u64) -> Result<(u64, bool)>,
) -> Answer {
    while call.os.thread.messages_moved < count.min(MOST_BUFFERS) {
        let index = call.os.thread.messages_moved;
        let address = list.saturating_add(index * MMSGHDR_SIZE);
        let (len, goes_on) = match step(call, index, address) {
            Err(Error::Errno(_)) if index > 0 => break,
            result => result?,
        };
        call.memory.write_words(address + MOVED, &[len as u32])?;
        call.os.thread.messages_moved += 1;
        if !goes_on {
            break;
        }
    }
    Ok(call.os.thread.messages_moved)
}

fn send_many(call: &mut HostCall, fd: Fd, list: u64, count: u64, bits: u64) -> Answer {
    in_turn(call, list, count, |call, _, address| {
        let size: u64 = Message::read(call, address)?.buffers.decode(call)?.iter().map(|[_, len]| len).sum();
        send_message(call, fd, address, bits).map(|sent| (sent, sent == size))
    })
}

/// As on Linux, the timeout is looked at only after each message, so it never ends a wait.
fn receive_many(call: &mut HostCall, fd: Fd, list: u64, count: u64, bits: u64, timeout: u64) -> Answer {
    let mut left = None;
    if timeout != 0 {
        let [seconds, nanos] = read_longs(call, timeout)?;
        if (seconds as i64) < 0 || nanos >= units::SECOND {
            return Err(Errno::Inval.into());
        }
        left = Some(seconds.saturating_mul(units::SECOND).saturating_add(nanos));
    }
    let began = *call.os.thread.call_began.get_or_insert(call.os.kernel.clock.elapsed());
    let left = |call: &HostCall| left.map(|left| left.saturating_sub(call.os.kernel.clock.elapsed() - began));
    let moved = in_turn(call, list, count, |call, index, address| {
        let bits = if index > 0 && bits & MSG_WAITFORONE != 0 { bits | MSG_DONTWAIT } else { bits };
        // Linux keeps an error for the next call if this one has something to give.
        if index > 0 && call.os.socket_state(fd)?.error.is_some() {
            return Err(Errno::Again.into());
        }
        receive_message(call, fd, address, bits)
            .map(|len| (len, left(call) != Some(0) && bits & MSG_OOB == 0))
    })?;
    if let Some(left) = left(call) {
        write_longs(call, timeout, &[left / units::SECOND, left % units::SECOND])?;
    }
    Ok(moved)
}
