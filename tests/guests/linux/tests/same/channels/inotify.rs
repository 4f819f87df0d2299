//! inotify.

use super::{link, own, state, take, unread, wait};
use crate::common::{c, scratch};
use libc::{IN_ACCESS, IN_ALL_EVENTS, IN_CREATE, IN_DELETE, IN_MASK_ADD, IN_MODIFY, IN_ONESHOT, IN_ONLYDIR};
use std::ffi::CStr;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{symlink, PermissionsExt};

fn inotify() -> File {
    own(unsafe { libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC) })
}

fn watch(inotify: &File, path: &CStr, mask: u32) -> Result<i64, String> {
    c(unsafe { libc::inotify_add_watch(inotify.as_raw_fd(), path.as_ptr(), mask) })
}

/// Each with its watch, its bits, its name, and whether it has the cookie of the one before.
fn events(mut inotify: &File) -> Vec<String> {
    let (mut bytes, mut all, mut last_cookie) = ([0; 4_096], Vec::new(), 0);
    let len = inotify.read(&mut bytes).unwrap_or(0);
    let mut rest = &bytes[..len];
    while !rest.is_empty() {
        let [watch, bits, cookie, len] =
            [0, 4, 8, 12].map(|at| u32::from_ne_bytes(rest[at..at + 4].try_into().unwrap()));
        let name = String::from_utf8_lossy(&rest[16..][..len as usize]).replace('\0', "");
        all.push(format!(
            "{watch} {bits:#x} {name}/{len}{}",
            if cookie > 0 && cookie == last_cookie { " paired" } else { "" }
        ));
        (rest, last_cookie) = (&rest[16 + len as usize..], cookie);
    }
    all
}

/// Does each step, and shows the events that it causes.
macro_rules! steps {
    ($inotify:expr; $($step:expr),+) => {{ $(
        _ = $step.unwrap();
        println!("{}: {:?}", stringify!($step), events($inotify));
    )+ }};
}

#[test]
fn a_directory_is_told_of_its_entries() {
    let (_scratch, inotify) = (scratch(), inotify());
    show!(watch(&inotify, c".", IN_ALL_EVENTS), state(&inotify), link(&inotify));
    steps!(&inotify;
        fs::write("file", "one"), fs::read("file"), File::options().append(true).open("file"),
        fs::set_permissions("file", Permissions::from_mode(0o600)), File::options().write(true).open("file").unwrap().set_len(1),
        File::open("file").unwrap().set_modified(std::time::UNIX_EPOCH), fs::hard_link("file", "a name of 16 ch."),
        symlink("file", "link"), fs::create_dir("inner"), fs::write("inner/deep", ""), fs::rename("file", "inner/file"),
        fs::rename("inner", "moved"), fs::remove_file("link"), fs::create_dir("empty"), fs::remove_dir("empty"),
        fs::read_dir("moved").map(Iterator::count)
    );
}

#[test]
fn a_watch_follows_its_node_and_ends_with_it() {
    let (_scratch, inotify) = (scratch(), inotify());
    ["file", "other", "held"].into_iter().for_each(|name| fs::write(name, "").unwrap());
    fs::create_dir("directory").unwrap();
    let held = File::open("held").unwrap();
    show!([c".", c"file", c"other", c"held", c"directory"].map(|path| watch(
        &inotify,
        path,
        IN_ALL_EVENTS & !IN_ACCESS | libc::IN_EXCL_UNLINK
    )));
    steps!(&inotify;
        File::open("file"), fs::rename("file", "other"), fs::hard_link("other", "file"), fs::remove_file("other"), fs::remove_file("file"),
        fs::rename("directory", "moved"), fs::remove_dir("moved")
    );
    fs::remove_file("held").unwrap();
    drop(held);
    show!(events(&inotify).iter().any(|event| event.starts_with("4 0x400 ")));
}

#[test]
fn watches_are_changed_and_removed() {
    let (_scratch, inotify) = (scratch(), inotify());
    let remove = |watch| c(unsafe { libc::inotify_rm_watch(inotify.as_raw_fd(), watch) });
    show!(
        watch(&inotify, c".", IN_MODIFY),
        watch(&inotify, c".", IN_CREATE | IN_MASK_ADD),
        take(&inotify, 99)
    );
    fs::write("file", "one").unwrap();
    fs::write("file", "two").unwrap();
    show!(unread(&inotify), state(&inotify), take(&inotify, 20), events(&inotify));
    show!(
        watch(&inotify, c"file", IN_MODIFY | IN_ONLYDIR),
        watch(&inotify, c"none", IN_MODIFY),
        watch(&inotify, c".", 0)
    );
    show!(watch(&inotify, c".", IN_MODIFY | libc::IN_MASK_CREATE), remove(1), remove(1), events(&inotify));
    show!(watch(&inotify, c".", IN_DELETE | IN_ONESHOT));
    let remover = std::thread::spawn(|| fs::remove_file("file").unwrap());
    show!(wait(&inotify, libc::POLLIN, -1), remover.join().unwrap(), events(&inotify));
}
