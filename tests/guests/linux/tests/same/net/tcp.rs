//! TCP: how connections begin and end, and what a blocking call waits for.

use super::{connection, get, ready, receive, send, set, socket};
use crate::common::{c, done};
use libc::{MSG_DONTWAIT, MSG_OOB, MSG_PEEK, MSG_WAITALL, POLLIN, POLLOUT, POLLPRI, POLLRDHUP, SOL_SOCKET};
use std::io::{self, Read, Write};
use std::mem::{size_of, zeroed};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::thread;
use std::time::{Duration, Instant};

type AddressCall = unsafe extern "C" fn(libc::c_int, *const libc::sockaddr, libc::socklen_t) -> libc::c_int;

fn on_port(call: AddressCall, socket: &impl AsRawFd, port: u16) -> Result<i64, String> {
    let mut address: libc::sockaddr_in = unsafe { zeroed() };
    (address.sin_family, address.sin_port) = (libc::AF_INET as _, port.to_be());
    address.sin_addr.s_addr = Ipv4Addr::LOCALHOST.to_bits().to_be();
    c(unsafe { call(socket.as_raw_fd(), (&raw const address).cast(), size_of::<libc::sockaddr_in>() as _) })
}

/// A socket that has a port and does not listen.
fn bound() -> (TcpListener, u16) {
    let socket = TcpListener::from(socket(libc::AF_INET, libc::SOCK_STREAM));
    on_port(libc::bind, &socket, 0).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

fn non_blocking() -> TcpStream {
    socket(libc::AF_INET, libc::SOCK_STREAM | libc::SOCK_NONBLOCK).into()
}

#[test]
fn each_end_sees_the_others_address() {
    let listener = TcpListener::bind("127.0.0.7:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (server, peer) = listener.accept().unwrap();
    assert_eq!(
        (peer, server.local_addr().unwrap()),
        (client.local_addr().unwrap(), client.peer_addr().unwrap())
    );
    show!(peer.ip(), server.local_addr().unwrap().ip());
}

#[test]
fn one_end_can_close_and_still_read() {
    let (mut client, mut server) = connection();
    client.write_all(b"question").unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    show!(ready(&server, POLLRDHUP), io::read_to_string(&server).unwrap(), send(&client, "more", 0));
    server.write_all(b"answer").unwrap();
    drop(server);
    show!(io::read_to_string(&client).unwrap(), ready(&client, 0), done(client.peer_addr()));
}

#[test]
fn a_close_with_unread_bytes_resets() {
    let (client, server) = connection();
    send(&client, "unread", 0).unwrap();
    ready(&server, POLLIN);
    drop(server);
    show!(ready(&client, 0), receive(&client, 4, 0), receive(&client, 4, 0), send(&client, "a", 0));
}

#[test]
fn a_write_to_a_closed_peer_succeeds_once() {
    let (client, server) = connection();
    drop(server);
    show!(receive(&client, 4, 0), send(&client, "a", 0), ready(&client, 0), send(&client, "a", 0));
}

#[test]
fn a_linger_of_zero_resets() {
    let (client, server) = connection();
    set(&server, SOL_SOCKET, libc::SO_LINGER, libc::linger { l_onoff: 1, l_linger: 0 }).unwrap();
    drop(server);
    show!(receive(&client, 4, 0));
}

#[test]
fn a_closed_listener_resets_whom_it_has_not_accepted() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    show!(ready(&listener, POLLIN));
    drop(listener);
    show!(receive(&client, 4, 0));
}

#[test]
fn a_connection_without_waiting() {
    let ((server, port), client) = (bound(), non_blocking());
    show!(done(TcpStream::connect((Ipv4Addr::LOCALHOST, port))), ready(&client, 0));
    show!(on_port(libc::connect, &client, port), ready(&client, POLLOUT));
    show!([(); 2].map(|()| get::<i32>(&client, SOL_SOCKET, libc::SO_ERROR)));
    assert_eq!(unsafe { libc::listen(server.as_raw_fd(), 1) }, 0);
    let client = non_blocking();
    show!(on_port(libc::connect, &client, port), ready(&client, POLLOUT));
    show!([(); 2].map(|()| on_port(libc::connect, &client, port)));
}

#[test]
fn a_full_backlog_makes_a_client_wait() {
    let (server, port) = bound();
    assert_eq!(unsafe { libc::listen(server.as_raw_fd(), 0) }, 0);
    let (_first, second) = (TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap(), non_blocking());
    ready(&server, POLLIN);
    show!([(); 2].map(|()| on_port(libc::connect, &second, port)), send(&second, "a", 0));
    let _accepted = server.accept().unwrap();
    show!(ready(&second, POLLOUT), done(server.accept()));
}

#[test]
fn a_port_is_held_by_a_listener_and_by_a_closed_connection() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    show!(done(TcpListener::bind(address)));
    let client = TcpStream::connect(address).unwrap();
    drop(listener.accept().unwrap());
    receive(&client, 1, 0).unwrap();
    drop((client, listener));
    // std sets `SO_REUSEADDR`.
    show!(on_port(libc::bind, &non_blocking(), address.port()), done(TcpListener::bind(address)));
}

#[test]
fn a_blocking_write_goes_on_until_all_is_read() {
    let (mut client, mut server) = connection();
    set(&client, SOL_SOCKET, libc::SO_SNDBUF, 16_384).unwrap();
    let bytes = vec![7; 1 << 20];
    let writer = thread::spawn(move || client.write(&bytes).unwrap());
    let mut all = Vec::new();
    show!(server.read_to_end(&mut all).unwrap(), writer.join().unwrap());
}

#[test]
fn a_buffer_fills_and_empties() {
    let (mut client, mut server) = connection();
    client.set_nonblocking(true).unwrap();
    let piece = vec![0; 1 << 16];
    let sent: usize = std::iter::from_fn(|| client.write(&piece).ok()).sum();
    assert!((1 << 16..32 << 20).contains(&sent));
    server.read_exact(&mut vec![0; sent]).unwrap();
    show!(ready(&client, POLLOUT));
}

#[test]
fn a_read_can_wait_for_all_and_peek() {
    let (client, server) = connection();
    let writer = thread::spawn(move || ["ab", "cd", "efg"].map(|text| send(&client, text, 0)));
    show!(receive(&server, 3, MSG_WAITALL | MSG_PEEK), receive(&server, 5, MSG_WAITALL));
    show!(receive(&server, 5, MSG_WAITALL), writer.join().unwrap());
}

#[test]
fn a_read_times_out() {
    let (client, _server) = connection();
    client.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    let start = Instant::now();
    show!(receive(&client, 1, MSG_DONTWAIT), receive(&client, 1, 0), client.read_timeout().unwrap());
    assert!(start.elapsed() >= Duration::from_millis(1));
}

#[test]
fn a_shutdown_ends_another_threads_accept() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| done(listener.accept()));
        show!(c(unsafe { libc::shutdown(listener.as_raw_fd(), libc::SHUT_RD) }), waiter.join().unwrap());
    });
}

#[test]
fn an_urgent_byte_comes_apart() {
    let (client, server) = connection();
    show!(send(&client, "ab!", MSG_OOB), ready(&server, POLLPRI), receive(&server, 2, MSG_OOB));
    show!(
        send(&client, "c", 0),
        receive(&server, 4, 0),
        receive(&server, 4, 0),
        receive(&server, 1, MSG_OOB)
    );
}
