//! Users, groups and hosts by name. No lookup here leaves the machine.

use crate::common::text;
use std::ffi::{c_char, c_int, c_void, CStr};
use std::mem::zeroed;
use std::net::{Ipv4Addr, ToSocketAddrs};
use std::ptr::{null, null_mut};

extern "C" {
    fn inet_pton(family: c_int, text: *const c_char, address: *mut c_void) -> c_int;
    fn inet_ntop(family: c_int, address: *const c_void, buffer: *mut c_char, room: u32) -> *const c_char;
}

#[test]
fn users_and_groups() {
    unsafe {
        let (mut user, mut buffer, mut found) = (zeroed(), [0; 1_024], null_mut());
        show!(libc::getpwuid_r(0, &mut user, buffer.as_mut_ptr(), 4, &mut found), found.is_null());
        show!(
            libc::getpwuid_r(0, &mut user, buffer.as_mut_ptr(), 1_024, &mut found),
            text(user.pw_name),
            text(user.pw_dir)
        );
        show!(libc::getpwuid_r(54_321, &mut user, buffer.as_mut_ptr(), 1_024, &mut found), found.is_null());
        show!((*libc::getpwnam(c"nobody".as_ptr())).pw_uid, text((*libc::getgrgid(0)).gr_name));
        assert_eq!((*libc::getpwuid(libc::getuid())).pw_uid, libc::getuid());
        let (mut groups, mut count) = ([0; 8], 8);
        show!(libc::getgrouplist(c"nobody".as_ptr(), 7, groups.as_mut_ptr(), &mut count), groups);
    }
}

#[test]
fn localhost() {
    assert!(("localhost", 80)
        .to_socket_addrs()
        .unwrap()
        .any(|address| address == (Ipv4Addr::LOCALHOST, 80).into()));
}

/// The family, type and protocol of each result, and its address as bytes.
unsafe fn numeric(
    host: Option<&CStr>,
    family: c_int,
    kind: c_int,
    flags: c_int,
) -> Result<Vec<String>, Option<String>> {
    let hints = libc::addrinfo {
        ai_family: family,
        ai_socktype: kind,
        ai_flags: flags | libc::AI_NUMERICHOST,
        ..zeroed()
    };
    let mut first = null_mut();
    match libc::getaddrinfo(host.map_or(null(), CStr::as_ptr), c"8080".as_ptr(), &hints, &mut first) {
        0 => {}
        error => return Err(text(libc::gai_strerror(error))),
    }
    let all = std::iter::successors(first.as_ref(), |info| info.ai_next.as_ref()).map(|info| {
        let address = std::slice::from_raw_parts(info.ai_addr.cast::<u8>(), info.ai_addrlen as usize);
        format!("{} {} {} {address:?}", info.ai_family, info.ai_socktype, info.ai_protocol)
    });
    let all = all.collect();
    libc::freeaddrinfo(first);
    Ok(all)
}

#[test]
fn numeric_addresses() {
    unsafe {
        show!(numeric(Some(c"127.0.0.2"), 0, 0, 0), numeric(Some(c"::1"), 0, libc::SOCK_DGRAM, 0));
        show!(
            numeric(None, libc::AF_INET, libc::SOCK_STREAM, libc::AI_PASSIVE),
            numeric(None, libc::AF_INET, libc::SOCK_STREAM, 0)
        );
        show!(numeric(Some(c"localhost"), 0, 0, 0), numeric(None, 99, 0, 0));
        let (mut address, mut buffer) = ([0_u8; 16], [0; 46]);
        show!(inet_pton(libc::AF_INET, c"1.2.3".as_ptr(), address.as_mut_ptr().cast()));
        assert_eq!(inet_pton(libc::AF_INET6, c"fe80:0:0::01".as_ptr(), address.as_mut_ptr().cast()), 1);
        show!([46, 7].map(|room| text(inet_ntop(
            libc::AF_INET6,
            address.as_ptr().cast(),
            buffer.as_mut_ptr(),
            room
        ))));
    }
}
