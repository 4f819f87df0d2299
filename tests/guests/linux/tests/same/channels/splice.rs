//! `splice`, `tee` and `sendfile`, and `io::copy`, which uses them.

use super::{pipe, put, take, unread};
use crate::common::{c, scratch};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;
use std::{io, thread};

fn splice(from: &File, to: &File, len: usize) -> Result<i64, String> {
    c(unsafe {
        libc::splice(from.as_raw_fd(), null_mut(), to.as_raw_fd(), null_mut(), len, libc::SPLICE_F_NONBLOCK)
    })
}

fn tee(from: &File, to: &File, len: usize) -> Result<i64, String> {
    c(unsafe { libc::tee(from.as_raw_fd(), to.as_raw_fd(), len, libc::SPLICE_F_NONBLOCK) })
}

#[test]
fn bytes_move_or_are_copied_between_pipes() {
    let ((first, into_first), (second, into_second)) = (pipe(0), pipe(0));
    show!(
        splice(&first, &into_second, 9),
        put(&into_first, 10),
        tee(&first, &into_second, 4),
        splice(&first, &into_second, 7)
    );
    show!(
        unread(&first),
        take(&second, 99),
        splice(&first, &into_first, 1),
        splice(&into_first, &into_second, 1)
    );
    show!(
        drop(second),
        splice(&first, &into_second, 1),
        take(&first, 9),
        drop(into_first),
        splice(&first, &pipe(0).1, 1).is_ok()
    );
}

#[test]
fn one_side_must_be_a_pipe() {
    let _scratch = scratch();
    let (file, (reader, writer)) = (File::create("file").unwrap(), pipe(0));
    let appending = File::options().append(true).open("file").unwrap();
    show!(
        put(&writer, 1),
        tee(&reader, &file, 1),
        splice(&reader, &appending, 1),
        splice(&File::open("file").unwrap(), &file, 1)
    );
    show!(c(unsafe { libc::splice(reader.as_raw_fd(), &mut 0, file.as_raw_fd(), null_mut(), 1, 0) }));
    show!(c(unsafe { libc::sendfile(file.as_raw_fd(), reader.as_raw_fd(), null_mut(), 1) }));
}

#[test]
fn a_file_is_copied_through_two_pipes() {
    let _scratch = scratch();
    let bytes = b"0123456".repeat(30_000);
    fs::write("from", &bytes).unwrap();
    let ((mut first, mut into_first), (mut second, mut into_second)) = (pipe(0), pipe(0));
    thread::spawn(move || io::copy(&mut File::open("from").unwrap(), &mut into_first).unwrap());
    thread::spawn(move || io::copy(&mut first, &mut into_second).unwrap());
    show!(io::copy(&mut second, &mut File::create("to").unwrap()).unwrap());
    assert!(fs::read("to").unwrap() == bytes);
}

#[test]
fn a_file_is_sent_through_a_socket_and_spliced_into_a_pipe() {
    let _scratch = scratch();
    let bytes = b"0123456".repeat(90_000);
    fs::write("from", &bytes).unwrap();
    let ((sender, mut receiver), (mut reader, mut writer)) = (UnixStream::pair().unwrap(), pipe(0));
    thread::spawn(move || {
        let (file, mut at) = (File::open("from").unwrap(), 0);
        loop {
            match c(unsafe { libc::sendfile(sender.as_raw_fd(), file.as_raw_fd(), &mut at, 1 << 20) }) {
                Ok(0) => break,
                sent => assert!(sent.is_ok()),
            }
        }
    });
    thread::spawn(move || io::copy(&mut receiver, &mut writer).unwrap());
    let (mut sender, mut receiver) = UnixStream::pair().unwrap();
    thread::spawn(move || io::copy(&mut reader, &mut sender).unwrap());
    show!(io::copy(&mut receiver, &mut File::create("to").unwrap()).unwrap());
    assert!(fs::read("to").unwrap() == bytes);
}
