//! The files of `/etc`, `/dev` and `/proc` that every Linux has.

use crate::common::{as_ordinary_user, done, scratch};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::{env, process};

fn first_bytes(path: &str) -> [u8; 32] {
    let mut bytes = [1; 32];
    File::open(path).unwrap().read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn devices() {
    for path in ["/dev/null", "/dev/zero", "/dev/full", "/dev/urandom"] {
        let metadata = fs::metadata(path).unwrap();
        let written = done(File::options().write(true).open(path).unwrap().write(b"x"));
        show!((path, metadata.file_type().is_char_device(), metadata.rdev(), written));
    }
    show!(fs::read("/dev/null").unwrap(), first_bytes("/dev/zero"));
    assert_ne!(first_bytes("/dev/urandom"), first_bytes("/dev/urandom"));
}

#[test]
fn the_system_belongs_to_root() {
    as_ordinary_user();
    assert!(fs::read_to_string("/etc/passwd").unwrap().starts_with("root:x:0:0:"));
    assert!(fs::read_to_string("/etc/hosts").unwrap().contains("localhost"));
    show!(fs::metadata("/etc/passwd").unwrap().uid(), done(File::options().append(true).open("/etc/passwd")));
    show!(fs::metadata("/tmp").unwrap().mode(), unsafe { libc::access(c"/etc".as_ptr(), libc::W_OK) });
}

#[test]
fn the_process_sees_itself() {
    assert!(env::current_exe().unwrap().is_absolute());
    let id = process::id();
    assert!(fs::read_to_string("/proc/self/status").unwrap().contains(&format!("\nPid:\t{id}\n")));
    assert!(fs::read_to_string("/proc/self/stat").unwrap().starts_with(&format!("{id} (")));
    assert!(fs::read_to_string("/proc/self/cmdline").unwrap().starts_with(&env::args().next().unwrap()));
    assert!(fs::read_to_string("/proc/meminfo").unwrap().starts_with("MemTotal:"));
}

#[test]
fn a_descriptor_links_to_its_file() {
    let scratch = scratch();
    let file = File::create("file").unwrap();
    assert_eq!(
        fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap(),
        scratch.path.join("file")
    );
}
