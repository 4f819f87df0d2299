//! Sockets. Each test reaches only sockets that it holds itself, on loopback, and waits for whatever may be late.

mod datagrams;
mod options;
mod tcp;
mod unix;

use crate::common::c;
use std::ffi::c_int;
use std::mem::{size_of, zeroed};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

fn socket(domain: c_int, kind: c_int) -> OwnedFd {
    unsafe { OwnedFd::from_raw_fd(c(libc::socket(domain, kind, 0)).unwrap() as c_int) }
}

/// The client's end and the server's.
fn connection() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
}

/// Waits for one of `events`, an error or a hang-up, and then gives all that the socket is ready for.
fn ready(socket: &impl AsRawFd, events: i16) -> Vec<&'static str> {
    let mut entry = libc::pollfd { fd: socket.as_raw_fd(), events, revents: 0 };
    assert_eq!(unsafe { libc::poll(&mut entry, 1, -1) }, 1);
    entry.events = -1;
    assert_eq!(unsafe { libc::poll(&mut entry, 1, 0) }, 1);
    let names = [
        (libc::POLLIN, "IN"),
        (libc::POLLPRI, "PRI"),
        (libc::POLLOUT, "OUT"),
        (libc::POLLERR, "ERR"),
        (libc::POLLHUP, "HUP"),
        (libc::POLLRDHUP, "RDHUP"),
    ];
    names.into_iter().filter(|(bit, _)| entry.revents & bit != 0).map(|(_, name)| name).collect()
}

fn set<T>(socket: &impl AsRawFd, level: c_int, name: c_int, value: T) -> Result<i64, String> {
    c(unsafe {
        libc::setsockopt(socket.as_raw_fd(), level, name, (&raw const value).cast(), size_of::<T>() as _)
    })
}

fn get<T>(socket: &impl AsRawFd, level: c_int, name: c_int) -> Result<T, String> {
    let (mut value, mut len) = (unsafe { zeroed::<T>() }, size_of::<T>() as _);
    c(unsafe { libc::getsockopt(socket.as_raw_fd(), level, name, (&raw mut value).cast(), &mut len) })
        .map(|_| value)
}

fn send(socket: &impl AsRawFd, text: &str, flags: c_int) -> Result<i64, String> {
    c(unsafe { libc::send(socket.as_raw_fd(), text.as_ptr().cast(), text.len(), flags | libc::MSG_NOSIGNAL) })
}

/// The call's result, and what it has put into a buffer of `room` bytes.
fn receive(socket: &impl AsRawFd, room: usize, flags: c_int) -> Result<(i64, String), String> {
    let mut buffer = vec![b'.'; room];
    let len = c(unsafe { libc::recv(socket.as_raw_fd(), buffer.as_mut_ptr().cast(), room, flags) })?;
    Ok((len, String::from_utf8(buffer).unwrap()))
}
