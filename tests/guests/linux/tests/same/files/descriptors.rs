//! Reading, writing, seeking and duplicating.

use crate::common::{c, done, scratch, BAD};
use std::fs::{self, File};
use std::io::{self, IoSlice, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

fn open(path: &str) -> File {
    File::options().read(true).write(true).create(true).truncate(false).open(path).unwrap()
}

#[test]
fn positions_and_holes() {
    let _scratch = scratch();
    let mut file = open("file");
    show!(file.write_vectored(&[IoSlice::new(b"ab"), IoSlice::new(b"cd")]).unwrap());
    file.write_all_at(b"z", 6).unwrap();
    assert_eq!(fs::read("file").unwrap(), b"abcd\0\0z");
    show!(
        file.stream_position().unwrap(),
        file.seek(SeekFrom::End(-1)).unwrap(),
        done(file.seek(SeekFrom::Current(-9)))
    );
    file.set_len(2).unwrap();
    show!(file.read(&mut [0; 4]).unwrap(), file.stream_position().unwrap());
    let mut appender = File::options().append(true).open("file").unwrap();
    appender.write_all(b"!").unwrap();
    show!(
        done(appender.read(&mut [0])),
        done(File::open("file").unwrap().write(b"x")),
        done(File::open("file").unwrap().set_len(0))
    );
    show!(unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, 5) }, fs::read("file").unwrap());
    show!(done(file.sync_all()), done(file.sync_data()), file.is_terminal());
}

#[test]
fn duplicates_share_a_position_but_not_close_on_exec() {
    let _scratch = scratch();
    let mut file = open("file");
    let mut copy = file.try_clone().unwrap();
    copy.write_all(b"abc").unwrap();
    assert_eq!(file.stream_position().unwrap(), 3);
    let fd = file.as_raw_fd();
    unsafe {
        show!(c(libc::fcntl(fd, libc::F_GETFD)), c(libc::dup2(fd, 100)), c(libc::fcntl(100, libc::F_GETFD)));
        show!(c(libc::fcntl(fd, libc::F_DUPFD, 100)), c(libc::dup3(fd, fd, 0)), c(libc::dup2(999, 100)));
        show!(
            c(libc::fcntl(100, libc::F_SETFL, libc::O_APPEND)),
            libc::fcntl(fd, libc::F_GETFL) & (libc::O_APPEND | libc::O_ACCMODE)
        );
        show!(c(libc::close(100)), c(libc::close(101)), c(libc::close(100)));
    }
}

#[test]
fn copies() {
    let _scratch = scratch();
    let bytes = Vec::from_iter((0..100_000_u32).map(|number| number as u8));
    fs::write("from", &bytes).unwrap();
    show!(fs::copy("from", "to").unwrap(), done(fs::copy(".", "other")));
    show!(io::copy(&mut File::open("to").unwrap(), &mut open("again")).unwrap());
    assert!(fs::read("again").unwrap() == bytes);
}

#[test]
fn a_file_is_always_ready() {
    let _scratch = scratch();
    let file = open("file");
    let mut fds = [file.as_raw_fd(), 999, -1].map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN | libc::POLLOUT,
        revents: 0,
    });
    assert_eq!(c(unsafe { libc::poll(fds.as_mut_ptr(), 3, -1) }), Ok(2));
    show!(fds.map(|fd| fd.revents));
}

#[test]
fn bad_pointers() {
    let _scratch = scratch();
    fs::write("file", "abc").unwrap();
    let file = open("file");
    let fd = file.as_raw_fd();
    unsafe {
        assert_eq!(c(libc::read(fd, BAD, 1)), Err("Bad address (os error 14)".to_owned()));
        show!(c(libc::write(fd, BAD, 1)), c(libc::write(fd, BAD, 0)), c(libc::readv(fd, BAD.cast(), 1)));
        show!(c(libc::open(BAD.cast(), libc::O_RDONLY)), c(libc::stat(c"file".as_ptr(), BAD.cast())));
        show!(c(libc::mkdir(BAD.cast(), 0o777)), c(libc::poll(BAD.cast(), 1, 0)));
    }
}
