//! Lists the machine's network interfaces. It has only the loopback one.

use crate::text::{format, strings};
use crate::{errno, heap};
use core::net::{Ipv4Addr, Ipv6Addr};
use core::ptr::null_mut;
use libc::{
    AF_INET, AF_INET6, AF_PACKET, ENODEV, ENXIO, c_char, c_int, c_uint, ifaddrs, sockaddr_in, sockaddr_in6,
    sockaddr_ll,
};

const NAME: [u8; 3] = *b"lo\0";
const INDEX: c_uint = 1;
const FLAGS: c_int = libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING | libc::IFF_LOWER_UP;

/// The whole answer of `getifaddrs`, in one block. Each pair is an address and its mask.
#[repr(C)]
struct Addresses {
    entries: [ifaddrs; 3],
    link: sockaddr_ll,
    v4: [sockaddr_in; 2],
    v6: [sockaddr_in6; 2],
    name: [u8; 3],
}

/// The same for `if_nameindex`, whose list ends with an entry of zeros.
#[repr(C)]
struct Names {
    entries: [libc::if_nameindex; 2],
    name: [u8; 3],
}

fn allocate<T>() -> errno::Result<*mut T> {
    heap::allocate_zeroed(size_of::<T>(), align_of::<T>()).map(<*mut u8>::cast)
}

unsafe fn list_addresses() -> errno::Result<*mut ifaddrs> {
    let Addresses { entries, link, v4, v6, name } = &mut *allocate()?;
    *name = NAME;
    (link.sll_family, link.sll_ifindex) = (AF_PACKET as _, INDEX as _);
    (link.sll_hatype, link.sll_halen) = (libc::ARPHRD_LOOPBACK, 6);
    for (place, address) in v4.iter_mut().zip([Ipv4Addr::LOCALHOST, Ipv4Addr::new(255, 0, 0, 0)]) {
        (place.sin_family, place.sin_addr.s_addr) = (AF_INET as _, address.to_bits().to_be());
    }
    for (place, address) in v6.iter_mut().zip([Ipv6Addr::LOCALHOST.octets(), [0xff; 16]]) {
        (place.sin6_family, place.sin6_addr.s6_addr) = (AF_INET6 as _, address);
    }
    let addresses = [
        [(&raw mut *link).cast(), null_mut()],
        v4.each_mut().map(|place| (&raw mut *place).cast()),
        v6.each_mut().map(|place| (&raw mut *place).cast()),
    ];
    let mut next = null_mut();
    for (entry, [address, mask]) in entries.iter_mut().zip(addresses).rev() {
        (entry.ifa_next, entry.ifa_name, entry.ifa_flags) = (next, name.as_mut_ptr().cast(), FLAGS as _);
        (entry.ifa_addr, entry.ifa_netmask) = (address, mask);
        next = entry;
    }
    Ok(next)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getifaddrs(first: *mut *mut ifaddrs) -> c_int {
    errno::status(list_addresses().map(|list| *first = list))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn freeifaddrs(first: *mut ifaddrs) {
    if !first.is_null() {
        heap::release(first.cast());
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn if_nameindex() -> *mut libc::if_nameindex {
    errno::pointer(allocate().map(|block| {
        let Names { entries, name } = &mut *block;
        *name = NAME;
        (entries[0].if_index, entries[0].if_name) = (INDEX, name.as_mut_ptr().cast());
        entries.as_mut_ptr()
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn if_freenameindex(first: *mut libc::if_nameindex) {
    heap::release(first.cast());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn if_nametoindex(name: *const c_char) -> c_uint {
    if strings::bytes(name) == b"lo" {
        return INDEX;
    }
    errno::set(ENODEV);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn if_indextoname(index: c_uint, name: *mut c_char) -> *mut c_char {
    let written =
        if index == INDEX { format::write(name, NAME.len(), format_args!("lo")) } else { Err(ENXIO) };
    errno::pointer(written.map(|()| name))
}
