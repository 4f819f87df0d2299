//! Listing directories, and the working directory.

use crate::common::{c, done, last_error, scratch, text};
use std::ffi::OsStr;
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{symlink, DirEntryExt, MetadataExt};
use std::{env, fs, iter, ptr};

#[test]
fn entries_have_types_inodes_and_any_bytes_as_names() {
    let _scratch = scratch();
    fs::create_dir("directory").unwrap();
    fs::write(OsStr::from_bytes(b"\xff\n"), "").unwrap();
    symlink("directory", "link").unwrap();
    let mut entries = Vec::from_iter(fs::read_dir(".").unwrap().map(Result::unwrap));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let kind = entry.file_type().unwrap();
        show!((entry.file_name(), kind.is_dir(), kind.is_symlink()));
        assert_eq!(entry.ino(), entry.metadata().unwrap().ino());
    }
    show!(done(fs::read_dir("missing")), done(fs::read_dir(OsStr::from_bytes(b"\xff\n"))));
}

#[test]
fn a_long_listing_can_be_read_again() {
    let _scratch = scratch();
    (0..300).for_each(|number| fs::write(format!("{number:0200}"), "").unwrap());
    unsafe {
        let directory = libc::opendir(c".".as_ptr());
        let next = || libc::readdir(directory).as_ref().and_then(|entry| text(entry.d_name.as_ptr()));
        assert_eq!(iter::from_fn(next).count(), 302);
        libc::rewinddir(directory);
        show!(iter::from_fn(next).filter(|name| name.starts_with('.')).count(), c(libc::closedir(directory)));
        let file = fs::File::create("file").unwrap().into_raw_fd();
        show!(libc::fdopendir(file).is_null(), last_error(), c(libc::close(file)));
    }
}

#[test]
fn the_working_directory_follows_a_rename() {
    let scratch = scratch();
    fs::create_dir_all("a/b").unwrap();
    env::set_current_dir("a/b").unwrap();
    fs::rename("../../a", "../../moved").unwrap();
    assert_eq!(env::current_dir().unwrap(), scratch.path.join("moved/b"));
    unsafe {
        let allocated = libc::getcwd(ptr::null_mut(), 0);
        show!(
            text(allocated).unwrap().ends_with("/moved/b"),
            libc::getcwd(allocated, 2).is_null(),
            last_error()
        );
        libc::free(allocated.cast());
    }
    fs::remove_dir("../b").unwrap();
    show!(done(env::current_dir()), done(fs::write("file", "")));
}
