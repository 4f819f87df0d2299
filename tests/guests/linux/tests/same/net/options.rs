//! Options that are set and read back, and the interfaces that the machine has.

use super::{get, set, socket};
use crate::common::{c, done, text};
use libc::{AF_INET, AF_UNIX, SOCK_DGRAM, SOCK_STREAM, SOL_IP, SOL_SOCKET, SOL_TCP};
use std::fs::File;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::unix::fs::FileTypeExt;
use std::ptr::null_mut;

#[test]
fn numbers_are_checked_and_kept() {
    let names = [
        (SOL_SOCKET, libc::SO_REUSEADDR),
        (SOL_SOCKET, libc::SO_KEEPALIVE),
        (SOL_SOCKET, libc::SO_TYPE),
        (SOL_SOCKET, libc::SO_PROTOCOL),
        (SOL_IP, libc::IP_TOS),
        (SOL_IP, libc::IP_TTL),
        (SOL_IP, libc::IP_MULTICAST_TTL),
        (SOL_TCP, libc::TCP_NODELAY),
        (SOL_TCP, libc::TCP_KEEPCNT),
    ];
    for (domain, kind) in [(AF_INET, SOCK_STREAM), (AF_INET, SOCK_DGRAM), (AF_UNIX, SOCK_STREAM)] {
        for (level, name) in names {
            let socket = socket(domain, kind);
            show!([7, 300].map(|value| (set(&socket, level, name, value), get::<i32>(&socket, level, name))));
        }
    }
}

#[test]
fn a_buffers_size_is_doubled() {
    let socket = socket(AF_INET, SOCK_STREAM);
    for name in [libc::SO_SNDBUF, libc::SO_RCVBUF] {
        show!(set(&socket, SOL_SOCKET, name, 10_000), get::<i32>(&socket, SOL_SOCKET, name));
    }
}

#[test]
fn a_group_is_joined_once() {
    let (socket, group) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Ipv4Addr::new(239, 1, 2, 3));
    show!([(); 2].map(|()| done(socket.join_multicast_v4(&group, &Ipv4Addr::LOCALHOST))));
    show!([(); 2].map(|()| done(socket.leave_multicast_v4(&group, &Ipv4Addr::LOCALHOST))));
    show!(socket.multicast_loop_v4(), socket.multicast_ttl_v4(), socket.broadcast());
}

#[test]
fn a_socket_is_no_file() {
    let mut file = File::from(socket(AF_UNIX, SOCK_STREAM));
    show!(file.metadata().unwrap().file_type().is_socket(), done(std::io::Seek::rewind(&mut file)));
    show!(get::<i32>(&File::open("/dev/null").unwrap(), SOL_SOCKET, libc::SO_TYPE));
    show!(c(unsafe { libc::socket(AF_INET, SOCK_STREAM, libc::IPPROTO_UDP) }));
}

#[test]
fn the_loopback_interface_is_listed() {
    unsafe {
        let (mut first, mut host) = (null_mut(), [0; 16]);
        assert_eq!(libc::getifaddrs(&mut first), 0);
        let mut all = std::iter::successors(first.as_ref(), |it| it.ifa_next.as_ref());
        let is_ipv4 = |it: &libc::ifaddrs| {
            it.ifa_addr.as_ref().is_some_and(|address| i32::from(address.sa_family) == AF_INET)
        };
        let found = all.find(|it| it.ifa_flags & libc::IFF_LOOPBACK as u32 != 0 && is_ipv4(it)).unwrap();
        show!(text(found.ifa_name), libc::if_nametoindex(found.ifa_name));
        for address in [found.ifa_addr, found.ifa_netmask] {
            assert_eq!(
                libc::getnameinfo(address, 16, host.as_mut_ptr(), 16, null_mut(), 0, libc::NI_NUMERICHOST),
                0
            );
            show!(text(host.as_ptr()));
        }
        libc::freeifaddrs(first);
    }
}
