//! Making, moving and removing files.

use crate::common::{c, done, scratch};
use std::fs::{self, File};
use std::mem::zeroed;
use std::os::fd::AsRawFd;

#[test]
fn errors() {
    let _scratch = scratch();
    fs::create_dir_all("full/inner").unwrap();
    fs::create_dir("empty").unwrap();
    fs::write("file", "").unwrap();
    show!(
        done(fs::create_dir("file")),
        done(fs::create_dir("missing/new")),
        done(File::create("file/new")),
        done(File::create("full"))
    );
    show!(
        done(fs::read("full")),
        done(File::open("file/")),
        done(File::open("")),
        done(File::create("x".repeat(256)))
    );
    show!(
        done(fs::remove_file("full")),
        done(fs::remove_dir("full")),
        done(fs::remove_dir("file")),
        done(fs::remove_dir("empty/."))
    );
    for (from, to) in [
        ("file", "empty"),
        ("empty", "file"),
        ("empty", "full"),
        ("full", "full/inner/new"),
        ("full", "empty"),
    ] {
        show!((from, to, done(fs::rename(from, to))));
    }
    assert!(fs::exists("empty/inner").unwrap());
}

#[test]
fn paths_from_a_descriptor() {
    let _scratch = scratch();
    fs::create_dir("before").unwrap();
    let directory = File::open("before").unwrap();
    fs::rename("before", "after").unwrap();
    let fd = directory.as_raw_fd();
    unsafe {
        show!(
            c(libc::mkdirat(fd, c"inner".as_ptr(), 0o700)),
            c(libc::symlinkat(c"inner".as_ptr(), fd, c"link".as_ptr()))
        );
        assert!(fs::metadata("after/link").unwrap().is_dir());
        show!(
            c(libc::fchmodat(fd, c"link".as_ptr(), 0o700, libc::AT_SYMLINK_NOFOLLOW)),
            c(libc::faccessat(fd, c"link".as_ptr(), libc::W_OK, 0))
        );
        show!(
            c(libc::unlinkat(fd, c"inner".as_ptr(), 0)),
            c(libc::unlinkat(fd, c"inner".as_ptr(), libc::AT_REMOVEDIR))
        );
        show!(c(libc::mkdirat(999, c"inner".as_ptr(), 0o700)));
    }
}

#[test]
fn new_names_from_a_template() {
    let _scratch = scratch();
    let (mut file, mut directory, mut short) = (*b"aXXXXXX\0", *b"bXXXXXX\0", *b"cXXX\0");
    unsafe {
        show!(
            c(libc::close(libc::mkstemp(file.as_mut_ptr().cast()))),
            libc::mkdtemp(directory.as_mut_ptr().cast()).is_null()
        );
        show!(c(libc::mkstemp(short.as_mut_ptr().cast())));
    }
    let [file, directory] =
        [file, directory].map(|name| fs::metadata(str::from_utf8(&name[..7]).unwrap()).unwrap());
    assert!(file.is_file() && directory.is_dir());
}

#[test]
fn the_file_system_has_room() {
    let _scratch = scratch();
    unsafe {
        let mut status: libc::statvfs = zeroed();
        show!(
            c(libc::statvfs(c".".as_ptr(), &mut status)),
            status.f_namemax,
            libc::pathconf(c".".as_ptr(), libc::_PC_PATH_MAX)
        );
        assert!(status.f_bavail > 0 && status.f_bavail <= status.f_blocks && status.f_frsize > 0);
    }
}
