//! Makes a drawn call on either Linux, and puts into words all of its answer that must be the same on both.

use crate::wasm::abi::linux::conformance::call::{Arg, Call};
use crate::wasm::abi::linux::conformance::machines::{Linux, field, make, shown};
use syscalls::x86_64::Sysno;

/// The offsets of a structure's mode, links, user, group, size and time of change.
const STAT: [usize; 6] = [24, 16, 28, 32, 48, 88];
const STATX: [usize; 6] = [28, 16, 20, 24, 40, 112];

fn status(bytes: &[u8], [mode, links, user, group, size, modified]: [usize; 6], ids: [u64; 2]) -> String {
    let (mode, is_own) = (field(bytes, mode, 2), [user, group].map(|id| field(bytes, id, 4) as u64) == ids);
    // Only a time that a call has set is the same on both.
    let time =
        Some((field(bytes, modified, 8), field(bytes, modified + 8, 4))).filter(|time| time.0 < 1 << 20);
    let (links, size) = (field(bytes, links, 4), field(bytes, size, 8));
    let (links, size) = if mode >> 12 == 4 { (links.min(1), 0) } else { (links, size) };
    format!("mode {mode:o}, own {is_own}, {links} links, {size} bytes, changed {time:?}")
}

/// Names and kinds, sorted, since no order is promised.
fn entries(mut bytes: &[u8]) -> String {
    let mut entries = Vec::new();
    while let Some((entry, rest)) = (bytes.len() > 18).then(|| bytes.split_at(field(bytes, 16, 2) as usize)) {
        entries.push((
            entry[19..].split(|byte| *byte == 0).next().unwrap().escape_ascii().to_string(),
            entry[18],
        ));
        bytes = rest;
    }
    entries.sort();
    format!("{entries:?}")
}

/// All zeros if the descriptor is not open.
fn status_of(linux: &mut dyn Linux, fd: &Arg) -> Vec<u8> {
    make(linux, &Call { number: Sysno::fstat, args: vec![fd.clone(), Arg::Bytes(vec![0; 144])] }).1.remove(0)
}

fn is_directory(linux: &mut dyn Linux, fd: &Arg) -> bool {
    field(&status_of(linux, fd), STAT[0], 2) >> 12 == 4
}

/// Whether the answer would depend on the kind of file system, given what is open.
fn is_left_out(linux: &mut dyn Linux, call: &Call) -> bool {
    match (call.number, &call.args[..]) {
        (Sysno::lseek | Sysno::ioctl, [fd, ..]) | (Sysno::fcntl, [fd, Arg::Number(5 | 6 | 36 | 37), ..]) => {
            is_directory(linux, fd)
        }
        // A file that is sent to itself may be read after a part of it has been written.
        (Sysno::sendfile, [to, from, ..]) => {
            is_directory(linux, from) || status_of(linux, to)[..16] == status_of(linux, from)[..16]
        }
        _ => false,
    }
}

pub fn play(linux: &mut dyn Linux, call: &Call) -> String {
    /// `O_DIRECTORY`, `O_NOFOLLOW` and `O_TMPFILE`, which only the real kernel remembers.
    const OF_OPENING: i64 = 0o20_600_000;
    if is_left_out(linux, call) {
        return "left out".to_owned();
    }
    let (result, buffers) = make(linux, call);
    // Whether a listing that is under way shows a change is not promised, so each starts again.
    if call.number == Sysno::getdents64 && is_directory(linux, &call.args[0]) {
        make(linux, &Call { number: Sysno::lseek, args: call.args[..1].to_vec() });
    }
    let has_slash = call.args.iter().any(|arg| matches!(arg, Arg::Bytes(path) if path.ends_with(b"/\0")));
    let last = buffers.last().map_or(&[][..], Vec::as_slice);
    match (call.number, call.args.get(1)) {
        // Kernels differ in whether they mind the slash first, or that one path lies in the other.
        (Sysno::rename | Sysno::renameat | Sysno::renameat2, _) if has_slash && result < 0 => {
            "fails".to_owned()
        }
        // An ordinary file has no seals, but on tmpfs it is sealed against more.
        (Sysno::fcntl, Some(Arg::Number(1_033 | 1_034))) if matches!(result, -22 | -1 | 1) => {
            "not sealable".to_owned()
        }
        _ if result < 0 => format!("{:?}", syscalls::Errno::new(-result as i32)),
        (Sysno::stat | Sysno::lstat | Sysno::fstat | Sysno::newfstatat, _) => status(last, STAT, linux.ids()),
        (Sysno::statx, _) => status(last, STATX, linux.ids()),
        (Sysno::statfs, _) => format!("names of {} bytes", field(last, 64, 8)),
        (Sysno::getdents64, _) => entries(&last[..result as usize]),
        (Sysno::fcntl, Some(Arg::Number(3))) => format!("flags {:o}", result & !OF_OPENING),
        // Which of several locks is in the way is not promised.
        (Sysno::fcntl, Some(Arg::Number(5 | 36))) => format!("is free: {}", field(last, 0, 2) == 2),
        _ => format!("{result} {:?}", Vec::from_iter(buffers.iter().map(|bytes| shown(bytes)))),
    }
}
