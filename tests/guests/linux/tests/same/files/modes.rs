//! Modes, owners and times, as an ordinary user meets them.

use crate::common::{c, done, scratch};
use std::fs::{self, File, FileTimes, Permissions};
use std::os::unix::fs::{chown, symlink, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::time::{Duration, SystemTime};

fn mode(path: &str) -> String {
    format!("{:o}", fs::symlink_metadata(path).unwrap().mode())
}

fn set_mode(path: &str, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_umask_cuts_new_modes() {
    let _scratch = scratch();
    fs::write("file", "").unwrap();
    fs::create_dir("directory").unwrap();
    symlink("file", "link").unwrap();
    assert_eq!(unsafe { libc::umask(0o077) }, 0o022);
    File::options().write(true).create_new(true).mode(0o755).open("private").unwrap();
    unsafe { libc::umask(0o022) };
    show!(["file", "directory", "link", "private"].map(mode));
}

#[test]
fn modes_are_enforced() {
    let _scratch = scratch();
    fs::create_dir("directory").unwrap();
    fs::write("directory/file", "").unwrap();
    for bits in [0o400, 0o200, 0o700] {
        set_mode("directory/file", bits);
        let may_run = c(unsafe { libc::access(c"directory/file".as_ptr(), libc::X_OK) });
        show!((bits, done(fs::read("directory/file")), done(fs::write("directory/file", "")), may_run));
    }
    for bits in [0o500, 0o600, 0o300] {
        set_mode("directory", bits);
        show!((
            bits,
            done(fs::read_dir("directory")),
            done(fs::metadata("directory/file")),
            done(fs::write("directory/new", ""))
        ));
    }
    set_mode("directory", 0o500);
    assert_eq!(fs::remove_file("directory/file").unwrap_err().raw_os_error(), Some(libc::EACCES));
    set_mode("directory", 0o700);
}

#[test]
fn a_file_cannot_be_given_away() {
    let _scratch = scratch();
    fs::write("file", "").unwrap();
    let (metadata, own) = (fs::metadata("file").unwrap(), unsafe { (libc::geteuid(), libc::getegid()) });
    assert_eq!((metadata.uid(), metadata.gid()), own);
    show!(
        done(chown("file", Some(own.0), Some(own.1))),
        done(chown("file", Some(0), None)),
        done(chown("file", None, Some(0)))
    );
}

#[test]
fn times_can_be_set() {
    let _scratch = scratch();
    let (file, date) =
        (File::create("file").unwrap(), SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000));
    let created = file.metadata().unwrap().created().unwrap();
    assert!(created.elapsed().unwrap() < Duration::from_secs(60));
    file.set_times(FileTimes::new().set_modified(date).set_accessed(date + Duration::from_secs(2))).unwrap();
    assert_eq!(file.metadata().unwrap().modified().unwrap(), date);
    assert_eq!(file.metadata().unwrap().created().unwrap(), created);
    show!(file.metadata().unwrap().atime());
    let times = [10, 20].map(|tv_sec| libc::timeval { tv_sec, tv_usec: 0 });
    show!(c(unsafe { libc::utimes(c"file".as_ptr(), times.as_ptr()) }), file.metadata().unwrap().mtime());
}
