//! Pipes, with names and without.

use super::{control, link, pipe, put, state, take, unread};
use crate::common::{as_ordinary_user, c, done, scratch};
use libc::{F_GETFD, F_GETFL, F_GETPIPE_SZ, F_SETPIPE_SZ, O_NONBLOCK};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::thread;

#[test]
fn a_pipe_is_full_when_its_pages_are() {
    for len in [1, 1_000, 2_049, 4_096, 4_097, 10_000, 70_000] {
        let (reader, writer) = pipe(O_NONBLOCK);
        let total: usize = (0..).map_while(|_| put(&writer, len).ok()).take(100).sum();
        show!(len, total, unread(&reader), unread(&writer), state(&writer));
        show!(take(&reader, 1), state(&writer), take(&reader, 4_096), state(&writer), put(&writer, 9_000));
    }
}

#[test]
fn each_end_sees_the_other_close() {
    let (reader, writer) = pipe(O_NONBLOCK);
    show!(state(&reader), take(&reader, 1), take(&reader, 0), put(&writer, 0), put(&writer, 3));
    show!(put(&reader, 1), take(&writer, 1));
    let copy = writer.try_clone().unwrap();
    drop(writer);
    show!(state(&reader));
    drop(copy);
    show!(state(&reader), take(&reader, 9), state(&reader), take(&reader, 9));
    let (_, writer) = pipe(0);
    show!(state(&writer), put(&writer, 0), put(&writer, 1));
}

#[test]
fn a_read_takes_one_packet() {
    let (reader, writer) = pipe(O_NONBLOCK | libc::O_DIRECT);
    show!(
        control(&reader, F_GETFL, 0),
        control(&writer, F_GETFL, 0),
        [3, 5, 5_000].map(|len| put(&writer, len))
    );
    show!(
        [9, 2, 9_000, 9_000, 1].map(|len| take(&reader, len)),
        put(&writer, 1),
        control(&writer, libc::F_SETFL, 0)
    );
    show!(put(&writer, 2), put(&writer, 3), take(&reader, 9), take(&reader, 9));
}

#[test]
fn a_pipe_and_a_socket_keep_their_permissions() {
    let (_scratch, (reader, _)) = (scratch(), pipe(0));
    let socket = super::own(unsafe { libc::socket(libc::AF_UNIX, libc::SOCK_STREAM, 0) });
    for file in [&reader, &socket] {
        show!(done(file.set_permissions(fs::Permissions::from_mode(0o662))), file.metadata().unwrap().mode());
    }
    let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
    address.sun_path[0] = b's' as _;
    show!(
        c(unsafe { libc::bind(socket.as_raw_fd(), (&raw const address).cast(), 4) }),
        fs::metadata("s").unwrap().mode()
    );
}

#[test]
fn the_capacity_can_be_changed() {
    as_ordinary_user();
    let (reader, writer) = pipe(O_NONBLOCK);
    show!(control(&reader, F_GETPIPE_SZ, 0), control(&writer, F_SETPIPE_SZ, 0), put(&writer, 5_000));
    show!(control(&reader, F_SETPIPE_SZ, 9_000), put(&writer, 50_000), control(&reader, F_SETPIPE_SZ, 8_192));
    show!(control(&reader, F_SETPIPE_SZ, 1 << 21), control(&reader, F_SETPIPE_SZ, -1));
    show!(control(&File::open("/dev/null").unwrap(), F_GETPIPE_SZ, 0));
}

#[test]
fn a_pipe_has_a_status_and_no_position() {
    let (mut reader, writer) = pipe(0);
    let [status, other] = [&reader, &writer].map(|end| end.metadata().unwrap());
    show!(
        status.mode(),
        status.len(),
        status.ino() == other.ino(),
        link(&reader) == format!("pipe:[{}]", status.ino())
    );
    show!(control(&reader, F_GETFL, 0), control(&writer, F_GETFL, 0), control(&writer, F_GETFD, 0));
    show!(done(reader.stream_position()), done(writer.write_at(b"x", 0)), done(writer.sync_all()));
    show!(
        c(unsafe { libc::pipe2([0; 2].as_mut_ptr(), 1) }),
        c(unsafe { libc::pipe(crate::common::BAD.cast()) })
    );
    let again = File::options().write(true).open(format!("/proc/self/fd/{}", reader.as_raw_fd())).unwrap();
    show!(put(&again, 2), take(&reader, 9));
}

#[test]
fn a_blocking_write_ends_when_all_is_written_and_a_small_one_is_never_split() {
    let (mut reader, writer) = pipe(0);
    let large = thread::spawn(move || put(&writer, 200_000));
    show!(io::copy(&mut reader, &mut io::sink()).unwrap(), large.join().unwrap());

    let (mut reader, writer) = pipe(0);
    for byte in 0..3 {
        let mut writer = writer.try_clone().unwrap();
        thread::spawn(move || (0..10).for_each(|_| writer.write_all(&[byte; 4_000]).unwrap()));
    }
    drop(writer);
    let mut bytes = Vec::new();
    show!(reader.read_to_end(&mut bytes).unwrap());
    assert!(bytes.chunks(4_000).all(|record| record == [record[0]; 4_000]));
}

#[test]
fn a_loop_that_never_waits_lets_a_sleeper_write() {
    let (reader, writer) = pipe(O_NONBLOCK);
    thread::spawn(move || {
        thread::sleep(std::time::Duration::from_millis(100));
        put(&writer, 1)
    });
    while take(&reader, 1).is_err() {}
}

fn open_fifo(reads: bool, writes: bool) -> io::Result<File> {
    File::options().read(reads).write(writes).custom_flags(O_NONBLOCK).open("fifo")
}

#[test]
fn a_named_pipe_hangs_up_only_after_a_writer_has_come() {
    let _scratch = scratch();
    show!(
        [(); 2].map(|()| c(unsafe { libc::mkfifo(c"fifo".as_ptr(), 0o666) })),
        fs::metadata("fifo").unwrap().mode()
    );
    show!(fs::read_dir(".").unwrap().all(|entry| entry.unwrap().file_type().unwrap().is_fifo()));
    show!(done(open_fifo(false, true)));
    let reader = open_fifo(true, false).unwrap();
    show!(state(&reader), take(&reader, 1), control(&reader, F_GETFL, 0));
    let writer = open_fifo(false, true).unwrap();
    show!(take(&reader, 1), put(&writer, 5), writer.metadata().unwrap().len());
    drop(writer);
    show!(state(&reader), state(&open_fifo(true, false).unwrap()));
    drop(reader);
    let both = open_fifo(true, true).unwrap();
    fs::remove_file("fifo").unwrap();
    show!(take(&both, 9), put(&both, 2), state(&both), take(&both, 9));
    for kind in [0, libc::S_IFCHR, libc::S_IFDIR, libc::S_IFLNK] {
        show!(c(unsafe { libc::mknod(c"node".as_ptr(), kind | 0o600, 1) }), done(fs::remove_file("node")));
    }
}

#[test]
fn opening_a_named_pipe_waits_for_the_other_side() {
    let _scratch = scratch();
    c(unsafe { libc::mkfifo(c"fifo".as_ptr(), 0o600) }).unwrap();
    let writer = thread::spawn(|| fs::write("fifo", "first").unwrap());
    show!(fs::read_to_string("fifo").unwrap(), writer.join().unwrap());
    let reader = thread::spawn(|| fs::read_to_string("fifo").unwrap());
    show!(fs::write("fifo", "second").unwrap(), reader.join().unwrap());
}
