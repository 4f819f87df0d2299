//! Converts IP addresses to and from text.

use crate::errno;
use crate::text::{format, strings};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use libc::{AF_INET, AF_INET6, EAFNOSUPPORT, ENOSPC, c_char, c_int, c_void, in6_addr, socklen_t};

#[unsafe(export_name = "in6addr_any")]
static ANY: in6_addr = in6_addr { s6_addr: Ipv6Addr::UNSPECIFIED.octets() };
#[unsafe(export_name = "in6addr_loopback")]
static LOOPBACK: in6_addr = in6_addr { s6_addr: Ipv6Addr::LOCALHOST.octets() };

pub fn parse(text: &[u8]) -> Option<IpAddr> {
    str::from_utf8(text).ok()?.parse().ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn inet_pton(family: c_int, text: *const c_char, address: *mut c_void) -> c_int {
    match (family, parse(strings::bytes(text))) {
        (AF_INET, Some(IpAddr::V4(parsed))) => *address.cast() = parsed.octets(),
        (AF_INET6, Some(IpAddr::V6(parsed))) => *address.cast() = parsed.octets(),
        (AF_INET | AF_INET6, _) => return 0,
        _ => return errno::fail(EAFNOSUPPORT),
    }
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn inet_ntop(
    family: c_int,
    address: *const c_void,
    buffer: *mut c_char,
    room: socklen_t,
) -> *const c_char {
    let address = match family {
        AF_INET => Ok(IpAddr::V4(Ipv4Addr::from(*address.cast::<[u8; 4]>()))),
        AF_INET6 => Ok(IpAddr::V6(Ipv6Addr::from(*address.cast::<[u8; 16]>()))),
        _ => Err(EAFNOSUPPORT),
    };
    let write = |address| format::write(buffer, room as usize, format_args!("{address}")).map_err(|_| ENOSPC);
    errno::pointer(address.and_then(write).map(|()| buffer))
}
