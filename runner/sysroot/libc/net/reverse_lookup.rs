//! Finds the name of an address in `/etc/hosts`, or else writes the address as numbers.

use super::hosts;
use crate::protocol::Lack;
use crate::syscall::refuse;
use crate::text::format;
use core::fmt::Display;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use libc::{
    AF_INET, AF_INET6, EAI_FAMILY, EAI_NONAME, EAI_OVERFLOW, c_char, c_int, sockaddr, sockaddr_in,
    sockaddr_in6, socklen_t,
};

/// A value, or one of the `EAI_` codes.
type Result<T> = core::result::Result<T, c_int>;

unsafe fn decode(address: *const sockaddr, len: usize) -> Result<(IpAddr, u16)> {
    if address.is_null() || len < size_of::<sockaddr_in>() {
        return Err(EAI_FAMILY);
    }
    let v4 = address.cast::<sockaddr_in>().read_unaligned();
    let ip = match v4.sin_family.into() {
        AF_INET => Ipv4Addr::from_bits(u32::from_be(v4.sin_addr.s_addr)).into(),
        AF_INET6 if len >= size_of::<sockaddr_in6>() => {
            Ipv6Addr::from(address.cast::<sockaddr_in6>().read_unaligned().sin6_addr.s6_addr).into()
        }
        _ => return Err(EAI_FAMILY),
    };
    Ok((ip, u16::from_be(v4.sin_port)))
}

unsafe fn put(buffer: *mut c_char, room: socklen_t, text: impl Display) -> Result<()> {
    format::write(buffer, room as usize, format_args!("{text}")).map_err(|_| EAI_OVERFLOW)
}

unsafe fn put_host(buffer: *mut c_char, room: socklen_t, ip: IpAddr, flags: c_int) -> Result<()> {
    let mut written = None;
    if flags & libc::NI_NUMERICHOST == 0 {
        hosts::each(|name, address| {
            if address == ip && written.is_none() {
                written = Some(put(buffer, room, name.escape_ascii()));
            }
        });
        if written.is_none() {
            refuse(Lack::NameLookup);
        }
    }
    written.unwrap_or_else(|| {
        if flags & libc::NI_NAMEREQD == 0 { put(buffer, room, ip) } else { Err(EAI_NONAME) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getnameinfo(
    address: *const sockaddr,
    len: socklen_t,
    host: *mut c_char,
    host_room: socklen_t,
    service: *mut c_char,
    service_room: socklen_t,
    flags: c_int,
) -> c_int {
    let written = decode(address, len as usize).and_then(|(ip, port)| {
        if !host.is_null() && host_room > 0 {
            put_host(host, host_room, ip, flags)?;
        }
        if service.is_null() || service_room == 0 {
            return Ok(());
        }
        // A list of services might have had a name for it.
        if flags & libc::NI_NUMERICSERV == 0 && port != 0 {
            refuse(Lack::NameLookup);
        }
        put(service, service_room, port)
    });
    written.err().unwrap_or(0)
}
