//! `select` and `pselect`.

use super::{pipe, put};
use crate::common::c;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};

fn set_of(files: &[&File]) -> libc::fd_set {
    let mut set = unsafe { std::mem::zeroed() };
    files.iter().for_each(|file| unsafe { libc::FD_SET(file.as_raw_fd(), &mut set) });
    set
}

/// Asks about each file in all three sets. Gives the count, which sets each is left in, and the timeout that is left.
fn select(files: &[&File], tv_usec: i64) -> Result<(i64, Vec<[bool; 3]>, bool), String> {
    let (mut sets, mut timeout) = ([set_of(files); 3], libc::timeval { tv_sec: 0, tv_usec });
    let [read, write, except] = &mut sets;
    let count = c(unsafe { libc::select(libc::FD_SETSIZE as _, read, write, except, &mut timeout) })?;
    let left_in = |file: &&File| sets.map(|set| unsafe { libc::FD_ISSET(file.as_raw_fd(), &set) });
    Ok((count, files.iter().map(left_in).collect(), timeout.tv_usec + timeout.tv_sec > 0))
}

#[test]
fn select_leaves_what_is_ready() {
    let ((reader, writer), null) = (pipe(0), File::open("/dev/null").unwrap());
    show!(
        select(&[&reader], 2_000),
        select(&[], 1),
        select(&[&reader], -1),
        select(&[&reader, &writer, &null], 900_000_000)
    );
    show!(
        put(&writer, 1),
        select(&[&reader], 0),
        drop(reader),
        select(&[&writer], 0),
        select(&[&pipe(0).0], 0)
    );
    let mut set = set_of(&[]);
    unsafe { libc::FD_SET(60, &mut set) };
    show!(
        [61, -1].map(|count| c(unsafe { libc::select(count, &mut set, null_mut(), null_mut(), null_mut()) }))
    );
}

#[test]
fn pselect_waits_for_another_thread() {
    let (reader, writer) = pipe(0);
    std::thread::spawn(move || put(&writer, 1));
    let (count, mut set) = (reader.as_raw_fd() + 1, set_of(&[&reader]));
    show!(c(unsafe { libc::pselect(count, &mut set, null_mut(), null_mut(), null(), null()) }));
}
