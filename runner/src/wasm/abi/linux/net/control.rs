//! Reads and writes the control messages of `sendmsg` and `recvmsg`: passed descriptors, credentials and fields of IP's header.

use super::addresses::field;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::sockets::messages::Envelope;
use ndwasm_kernel::net::address::Domain;
use ndwasm_kernel::net::message::{Header, Passed};
use ndwasm_kernel::net::options::LOOPBACK_INDEX;
use ndwasm_kernel::personality::USER_ID;
use ndwasm_kernel::{Capability, Errno, Result};
use std::net::IpAddr;

pub const SOL_IP: u32 = 0;
pub const SOL_SOCKET: u32 = 1;
pub const SOL_IPV6: u32 = 41;

/// A level, and a type within it.
type Kind = (u32, u32);
const SCM_RIGHTS: Kind = (SOL_SOCKET, 1);
const SCM_CREDENTIALS: Kind = (SOL_SOCKET, 2);
const IP_TOS: Kind = (SOL_IP, 1);
const IP_TTL: Kind = (SOL_IP, 2);
const IP_PKTINFO: Kind = (SOL_IP, 8);
const IPV6_PKTINFO: Kind = (SOL_IPV6, 50);
const IPV6_HOPLIMIT: Kind = (SOL_IPV6, 52);
const IPV6_TCLASS: Kind = (SOL_IPV6, 67);

/// The size of `struct cmsghdr`, and what each message is aligned to.
const HEAD: usize = 16;
const ALIGNMENT: usize = 8;
/// Linux's `SCM_MAX_FD`.
const MOST_DESCRIPTORS: usize = 253;
/// Linux's `net.core.optmem_max`.
const LONGEST: u32 = 128 << 10;

/// The `struct ucred` of the process at this place in the table.
pub fn credentials(call: &mut HostCall, process: usize) -> Vec<u8> {
    [call.os.id_of(process), USER_ID, USER_ID].map(u32::to_le_bytes).concat()
}

/// A byte, or an `int` that fits into one. `None` is the socket's own value.
fn small(data: &[u8]) -> Option<Option<u8>> {
    match *data {
        [byte] => Some(Some(byte)),
        [byte, 0, 0, 0] => Some(Some(byte)),
        [0xff, 0xff, 0xff, 0xff] => Some(None),
        _ => None,
    }
}

fn read_one(
    call: &mut HostCall,
    domain: Domain,
    kind: Kind,
    data: &[u8],
    envelope: &mut Envelope,
) -> Result<()> {
    let (header, invalid) = (&mut envelope.header, Errno::Inval);
    match (kind, domain) {
        (SCM_RIGHTS, _) => {
            envelope.descriptors.extend(data.as_chunks().0.iter().map(|fd| u32::from_le_bytes(*fd)));
            if envelope.descriptors.len() > MOST_DESCRIPTORS {
                return Err(invalid.into());
            }
        }
        // An ordinary user can only claim to be themselves, which a receiver that asks is told anyway.
        (SCM_CREDENTIALS, Domain::Unix) => {
            let own = [call.os.process_id(), USER_ID, USER_ID].map(u32::to_le_bytes).concat();
            if data != own {
                return Err(if data.len() == own.len() { Errno::Perm } else { invalid }.into());
            }
        }
        ((SOL_SOCKET, _), Domain::Unix) => return Err(invalid.into()),
        (_, Domain::Unix) | (SCM_CREDENTIALS, _) | ((SOL_IPV6, _), Domain::Ipv4) => {}
        (IP_TOS | IPV6_TCLASS, _) => header.traffic_class = small(data).ok_or(invalid)?,
        (IP_TTL | IPV6_HOPLIMIT, _) => header.hop_limit = small(data).ok_or(invalid)?,
        (IP_PKTINFO, _) => header.local = Some(field::<4>(data, 4).ok_or(invalid)?.into()),
        (IPV6_PKTINFO, _) => header.local = Some(field::<16>(data, 0).ok_or(invalid)?.into()),
        _ => {
            call.os.kernel.refuse(Capability::Feature("a kind of control message"));
            return Err(invalid.into());
        }
    }
    Ok(())
}

/// Adds what the control messages at `address` say to `envelope`.
pub fn read(
    call: &mut HostCall,
    domain: Domain,
    address: u64,
    len: u32,
    envelope: &mut Envelope,
) -> Result<()> {
    if len > LONGEST {
        return Err(Errno::Nobufs.into());
    }
    let bytes = call.memory.bytes(address, len)?.to_vec();
    let mut rest = &bytes[..];
    while let Some(head) = rest.first_chunk::<HEAD>() {
        // The upper half of the length is padding to musl, and may have any value.
        let [len, _, level, kind] =
            std::array::from_fn(|index| u32::from_le_bytes(head.as_chunks().0[index]));
        read_one(call, domain, (level, kind), rest.get(HEAD..len as usize).ok_or(Errno::Inval)?, envelope)?;
        rest = rest.get((len as usize).next_multiple_of(ALIGNMENT)..).unwrap_or_default();
    }
    Ok(())
}

/// The control messages for a receiver, as far as they fit.
pub struct Writer {
    pub bytes: Vec<u8>,
    pub is_truncated: bool,
    room: usize,
}

impl Writer {
    pub fn new(room: usize) -> Writer {
        Writer { bytes: Vec::new(), is_truncated: false, room }
    }

    /// How much data one more message could have. `None` if not even its head fits.
    fn room_for_data(&self) -> Option<usize> {
        (self.room - self.bytes.len()).checked_sub(HEAD)
    }

    fn put(&mut self, (level, kind): Kind, data: &[u8]) {
        let room = self.room_for_data();
        self.is_truncated |= room.is_none_or(|room| room < data.len());
        let Some(data) = room.map(|room| &data[..room.min(data.len())]) else { return };
        self.bytes.extend([(HEAD + data.len()) as u32, 0, level, kind].map(u32::to_le_bytes).as_flattened());
        self.bytes.extend(data);
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT).min(self.room), 0);
    }

    pub fn put_header(&mut self, Header { local, hop_limit, traffic_class }: Header, is_ipv6: bool) {
        let (interface, int) = (LOOPBACK_INDEX.to_le_bytes(), |byte: u8| u32::from(byte).to_le_bytes());
        match local {
            Some(IpAddr::V4(ip)) => self.put(IP_PKTINFO, &[interface, ip.octets(), ip.octets()].concat()),
            Some(IpAddr::V6(ip)) => self.put(IPV6_PKTINFO, &[&ip.octets()[..], &interface].concat()),
            None => {}
        }
        if let Some(limit) = hop_limit {
            self.put(if is_ipv6 { IPV6_HOPLIMIT } else { IP_TTL }, &int(limit));
        }
        match traffic_class {
            Some(class) if is_ipv6 => self.put(IPV6_TCLASS, &int(class)),
            Some(class) => self.put(IP_TOS, &[class]),
            None => {}
        }
    }

    pub fn put_credentials(&mut self, call: &mut HostCall, process: usize) {
        self.put(SCM_CREDENTIALS, &credentials(call, process));
    }

    /// Those that do not fit are closed.
    pub fn put_descriptors(
        &mut self,
        call: &mut HostCall,
        passed: Passed,
        close_on_exec: bool,
    ) -> Result<()> {
        let (count, room) = (passed.count(), self.room_for_data().unwrap_or(0) / size_of::<u32>());
        let descriptors = call.os.accept_passed(passed, room)?;
        self.is_truncated |= room < count;
        for fd in &descriptors {
            *call.os.closes_on_exec(*fd)? = close_on_exec;
        }
        if !descriptors.is_empty() {
            self.put(SCM_RIGHTS, &Vec::from_iter(descriptors.into_iter().flat_map(u32::to_le_bytes)));
        }
        Ok(())
    }
}
