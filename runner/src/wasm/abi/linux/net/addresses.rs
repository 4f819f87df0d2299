//! Reads and writes `struct sockaddr`.

use crate::wasm::exec::host::memory::GuestMemory;
use ndwasm_kernel::net::address::{Address, Domain, UnixName};
use ndwasm_kernel::{Errno, Result};
use std::net::{IpAddr, SocketAddr};

const AF_UNSPEC: u16 = 0;
const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;
pub const DOMAINS: [(u16, Domain); 3] =
    [(AF_UNIX, Domain::Unix), (AF_INET, Domain::Ipv4), (AF_INET6, Domain::Ipv6)];

/// The size of `struct sockaddr_storage`.
pub const LONGEST: u32 = 128;
/// The size of `sun_path`.
const LONGEST_NAME: usize = 108;

/// The `N` bytes from `offset` on, if they are there.
pub fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn decode(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    let inet = |ip: IpAddr| Some(Address::Inet(SocketAddr::new(ip, u16::from_be_bytes(field(rest, 0)?))));
    match (u16::from_le_bytes(*family), rest) {
        (AF_UNSPEC, _) => Some(Address::Unspecified),
        (AF_INET, _) if bytes.len() >= 16 => inet(field::<4>(bytes, 4)?.into()),
        (AF_INET6, _) => inet(field::<16>(bytes, 8)?.into()),
        (AF_UNIX, _) if rest.len() > LONGEST_NAME => None,
        (AF_UNIX, []) => Some(Address::Unix(UnixName::Unnamed)),
        (AF_UNIX, [0, name @ ..]) => Some(Address::Unix(UnixName::Abstract(name.into()))),
        (AF_UNIX, _) => Some(Address::Unix(UnixName::Path(rest.split(|byte| *byte == 0).next()?.into()))),
        _ => (bytes.len() >= 16).then_some(Address::Foreign),
    }
}

pub fn read(memory: &GuestMemory, address: u64, len: u32) -> Result<Address> {
    match len {
        0 => Ok(Address::Malformed),
        1..=LONGEST => Ok(decode(memory.bytes(address, len)?).unwrap_or(Address::Malformed)),
        _ => Err(Errno::Inval.into()),
    }
}

fn encode(address: &Address) -> Vec<u8> {
    let unix = |parts: &[&[u8]]| [&AF_UNIX.to_le_bytes(), &*parts.concat()].concat();
    match address {
        Address::Inet(SocketAddr::V4(it)) => {
            [&AF_INET.to_le_bytes()[..], &it.port().to_be_bytes(), &it.ip().octets(), &[0; 8]].concat()
        }
        Address::Inet(SocketAddr::V6(it)) => {
            [&AF_INET6.to_le_bytes()[..], &it.port().to_be_bytes(), &[0; 4], &it.ip().octets(), &[0; 4]]
                .concat()
        }
        Address::Unix(UnixName::Unnamed) => unix(&[]),
        Address::Unix(UnixName::Path(path)) => unix(&[path, &[0]]),
        Address::Unix(UnixName::Abstract(name)) => unix(&[&[0], name]),
        Address::Unspecified | Address::Foreign | Address::Malformed => Vec::new(),
    }
}

/// The `socklen_t` at `address`, which says how much room there is.
pub fn room(memory: &GuestMemory, address: u64) -> Result<usize> {
    Ok(usize::try_from(memory.word(address, 0)? as i32).map_err(|_| Errno::Inval)?)
}

/// Writes as much of an address as there is room for, and its whole length in place of that room.
pub fn write(memory: &mut GuestMemory, address: Option<&Address>, buffer: u64, len: u64) -> Result<()> {
    let bytes = address.map(encode).unwrap_or_default();
    let fitting = &bytes[..bytes.len().min(room(memory, len)?)];
    if !fitting.is_empty() {
        memory.write(buffer, fitting)?;
    }
    Ok(memory.write_words(len, &[bytes.len() as u32])?)
}
