//! Finds the addresses of a host: a numeric one, or those in `/etc/hosts`. There is no name server to ask.

use super::{addresses, hosts};
use crate::heap;
use crate::list::List;
use crate::process::interned::intern;
use crate::protocol::Lack;
use crate::syscall::refuse;
use crate::text::strings::bytes;
use core::mem::zeroed;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::ptr::null_mut;
use libc::{
    AF_INET, AF_INET6, AF_UNSPEC, EAI_AGAIN, EAI_BADFLAGS, EAI_FAIL, EAI_FAMILY, EAI_MEMORY, EAI_NONAME,
    EAI_OVERFLOW, EAI_SERVICE, EAI_SOCKTYPE, EAI_SYSTEM, addrinfo, c_char, c_int, sockaddr_in, sockaddr_in6,
};

/// A value, or one of the `EAI_` codes.
type Result<T> = core::result::Result<T, c_int>;

/// Each address is given once for each of these types of socket, with its protocol.
const KINDS: [(c_int, c_int); 3] =
    [(libc::SOCK_STREAM, libc::IPPROTO_TCP), (libc::SOCK_DGRAM, libc::IPPROTO_UDP), (libc::SOCK_RAW, 0)];

/// One result, with the address that it points to.
#[repr(C)]
struct Node {
    info: addrinfo,
    address: sockaddr_in6,
}

unsafe fn port_of(service: *const c_char, flags: c_int) -> Result<u16> {
    let text = if service.is_null() { &[] } else { bytes(service) };
    match str::from_utf8(text).map(str::parse) {
        _ if text.is_empty() => Ok(0),
        Ok(Ok(port)) => Ok(port),
        _ if flags & libc::AI_NUMERICSERV != 0 => Err(EAI_NONAME),
        _ => {
            refuse(Lack::NameLookup);
            Err(EAI_SERVICE)
        }
    }
}

/// The addresses of both families.
unsafe fn addresses_of(host: *const c_char, flags: c_int) -> Result<List<IpAddr>> {
    let mut found = List::new();
    let mut add = |addresses: &[IpAddr]| found.extend(addresses).map_err(|_| EAI_MEMORY);
    if host.is_null() && flags & libc::AI_PASSIVE != 0 {
        add(&[Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()])?;
    } else if host.is_null() {
        add(&[Ipv6Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()])?;
    } else if let Some(address) = addresses::parse(bytes(host)) {
        add(&[address])?;
    } else if flags & libc::AI_NUMERICHOST == 0 {
        let name = bytes(host).strip_suffix(b".").unwrap_or(bytes(host));
        let mut added = Ok(());
        hosts::each(|known, address| {
            if known.eq_ignore_ascii_case(name) {
                added = added.and_then(|()| add(&[address]));
            }
        });
        added?;
        // A name server might have known it, unless it is one that no server may know.
        if found.is_empty() && !name.is_empty() && !name.ends_with(b".invalid") {
            refuse(Lack::NameLookup);
        }
    }
    Ok(found)
}

unsafe fn new_node(address: IpAddr, port: u16, (kind, protocol): (c_int, c_int)) -> Result<*mut addrinfo> {
    let node =
        heap::allocate_zeroed(size_of::<Node>(), align_of::<Node>()).map_err(|_| EAI_MEMORY)?.cast::<Node>();
    let Node { info, address: place } = &mut *node;
    // Both kinds of address begin with the family and the port.
    place.sin6_port = port.to_be();
    (info.ai_family, info.ai_addrlen) = match address {
        IpAddr::V4(address) => {
            (*(&raw mut *place).cast::<sockaddr_in>()).sin_addr.s_addr = address.to_bits().to_be();
            (AF_INET, size_of::<sockaddr_in>() as _)
        }
        IpAddr::V6(address) => {
            place.sin6_addr.s6_addr = address.octets();
            (AF_INET6, size_of::<sockaddr_in6>() as _)
        }
    };
    place.sin6_family = info.ai_family as _;
    (info.ai_socktype, info.ai_protocol, info.ai_addr) = (kind, protocol, (&raw mut *place).cast());
    Ok(node.cast())
}

/// Adds the results to the list at `first`.
unsafe fn look_up(
    host: *const c_char,
    service: *const c_char,
    hints: &addrinfo,
    first: *mut *mut addrinfo,
) -> Result<()> {
    if host.is_null() && service.is_null() {
        return Err(EAI_NONAME);
    }
    if !matches!(hints.ai_family, AF_UNSPEC | AF_INET | AF_INET6) {
        return Err(EAI_FAMILY);
    }
    let is_wanted = |(kind, protocol): &(c_int, c_int)| {
        [0, *kind].contains(&hints.ai_socktype) && [0, *protocol].contains(&hints.ai_protocol)
    };
    if !KINDS.iter().any(is_wanted) {
        return Err(EAI_SOCKTYPE);
    }
    let (port, mut last) = (port_of(service, hints.ai_flags)?, first);
    let found = addresses_of(host, hints.ai_flags)?;
    let maps = hints.ai_family == AF_INET6
        && hints.ai_flags & libc::AI_V4MAPPED != 0
        && !host.is_null()
        && (hints.ai_flags & libc::AI_ALL != 0 || found.iter().all(IpAddr::is_ipv4));
    for address in found.iter() {
        let address = match *address {
            IpAddr::V4(address) if maps => address.to_ipv6_mapped().into(),
            address => address,
        };
        if [AF_UNSPEC, if address.is_ipv4() { AF_INET } else { AF_INET6 }].contains(&hints.ai_family) {
            for kind in KINDS.into_iter().filter(is_wanted) {
                *last = new_node(address, port, kind)?;
                last = &raw mut (**last).ai_next;
            }
        }
    }
    let first = (*first).as_mut().ok_or(EAI_NONAME)?;
    if hints.ai_flags & libc::AI_CANONNAME != 0 {
        first.ai_canonname =
            if host.is_null() { Err(EAI_BADFLAGS) } else { intern(bytes(host)).map_err(|_| EAI_MEMORY) }?;
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getaddrinfo(
    host: *const c_char,
    service: *const c_char,
    hints: *const addrinfo,
    results: *mut *mut addrinfo,
) -> c_int {
    let mut first = null_mut();
    if let Err(error) = look_up(host, service, hints.as_ref().unwrap_or(&zeroed()), &mut first) {
        freeaddrinfo(first);
        return error;
    }
    *results = first;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freeaddrinfo(mut node: *mut addrinfo) {
    while !node.is_null() {
        let next = (*node).ai_next;
        heap::release(node.cast());
        node = next;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gai_strerror(error: c_int) -> *const c_char {
    let text = match error {
        EAI_BADFLAGS => c"Bad value for ai_flags",
        EAI_NONAME => c"Name or service not known",
        EAI_AGAIN => c"Temporary failure in name resolution",
        EAI_FAIL => c"Non-recoverable failure in name resolution",
        EAI_FAMILY => c"ai_family not supported",
        EAI_SOCKTYPE => c"ai_socktype not supported",
        EAI_SERVICE => c"Servname not supported for ai_socktype",
        EAI_MEMORY => c"Memory allocation failure",
        EAI_SYSTEM => c"System error",
        EAI_OVERFLOW => c"Result too large for supplied buffer",
        _ => c"Unknown error",
    };
    text.as_ptr()
}
