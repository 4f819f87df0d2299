//! Tests with pipes and inotify that do not simply pass. `tests/e2e/channels.rs` has their verdicts.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::{fs, thread};

#[test]
fn expects_two_writes_in_one_read() {
    let (mut reader, mut writer) = io::pipe().unwrap();
    thread::spawn(move || {
        writer.write_all(b"head").unwrap();
        writer.write_all(b"body").unwrap(); // site: second write
    });
    assert_eq!(reader.read(&mut [0; 8]).unwrap(), 8);
}

#[test]
fn reads_a_file_as_soon_as_it_is_made() {
    let fd = unsafe { libc::inotify_init() };
    assert!(unsafe { libc::inotify_add_watch(fd, c"/tmp".as_ptr(), libc::IN_CREATE) } > 0);
    thread::spawn(|| fs::write("/tmp/settings", "new")); // site: late content
    assert!(unsafe { fs::File::from_raw_fd(fd) }.read(&mut [0; 64]).unwrap() > 0);
    assert_eq!(fs::read_to_string("/tmp/settings").unwrap(), "new");
}

#[test]
fn writes_more_than_fits_before_it_reads() {
    let (mut reader, mut writer) = io::pipe().unwrap();
    writer.write_all(&[0; 70_000]).unwrap();
    reader.read_exact(&mut [0; 70_000]).unwrap();
}

#[test]
fn gives_pages_to_a_pipe() {
    let ((_reader, writer), mut byte) = (io::pipe().unwrap(), 0_u8);
    let part = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    assert_eq!(unsafe { libc::vmsplice(writer.as_raw_fd(), &part, 1, 0) }, 1);
}
