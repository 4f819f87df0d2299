//! Pipes, eventfd, timerfd and inotify, and the calls that wait for descriptors.

mod epoll;
mod inotify;
mod pipes;
mod select;
mod splice;
mod wakers;

use crate::common::c;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};

/// Takes the result of a C function that gives a new descriptor.
fn own(fd: libc::c_int) -> File {
    unsafe { File::from_raw_fd(c(fd).unwrap() as _) }
}

/// The end for reading, and that for writing.
fn pipe(flags: libc::c_int) -> (File, File) {
    let mut ends = [0; 2];
    c(unsafe { libc::pipe2(ends.as_mut_ptr(), flags | libc::O_CLOEXEC) }).unwrap();
    (own(ends[0]), own(ends[1]))
}

fn counter(count: u32, flags: libc::c_int) -> File {
    own(unsafe { libc::eventfd(count, flags | libc::EFD_CLOEXEC) })
}

/// One write of `len` bytes.
fn put(mut file: &File, len: usize) -> Result<usize, String> {
    file.write(&vec![b'x'; len]).map_err(|error| error.to_string())
}

/// One read of up to `len` bytes.
fn take(mut file: &File, len: usize) -> Result<usize, String> {
    file.read(&mut vec![0; len]).map_err(|error| error.to_string())
}

fn add(mut counter: &File, value: u64) -> Result<usize, String> {
    counter.write(&value.to_ne_bytes()).map_err(|error| error.to_string())
}

/// Reads an eventfd or a timerfd.
fn count(mut file: &File) -> Result<u64, String> {
    let mut bytes = [0; 8];
    file.read_exact(&mut bytes).map(|()| u64::from_ne_bytes(bytes)).map_err(|error| error.to_string())
}

/// What `poll` says within `millis`, if it is asked for `events`.
fn wait(file: &File, events: i16, millis: i32) -> i16 {
    let mut entry = libc::pollfd { fd: file.as_raw_fd(), events, revents: 0 };
    c(unsafe { libc::poll(&mut entry, 1, millis) }).unwrap();
    entry.revents
}

fn state(file: &File) -> String {
    format!("{:#x}", wait(file, libc::POLLIN | libc::POLLOUT | libc::POLLPRI | libc::POLLRDHUP, 0))
}

fn unread(file: &File) -> Result<i32, String> {
    let mut count = -1;
    c(unsafe { libc::ioctl(file.as_raw_fd(), libc::FIONREAD, &mut count) }).map(|_| count)
}

fn control(file: &File, command: libc::c_int, argument: libc::c_int) -> Result<i64, String> {
    c(unsafe { libc::fcntl(file.as_raw_fd(), command, argument) })
}

fn link(file: &File) -> String {
    std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap().display().to_string()
}
