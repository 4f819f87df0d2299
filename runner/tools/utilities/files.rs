//! `rm`, `touch` and `chmod`.

use super::common::options;
use super::common::quoting::quoted;
use super::strings::last_part;
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::{system, text};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};

pub fn inside(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}

/// Gives whether it is gone.
fn remove(console: &mut Console, path: &str, is_recursive: bool, is_forced: bool) -> bool {
    let removed = match text::path(path).symlink_metadata() {
        Ok(it) if it.is_dir() && is_recursive => {
            let names = system::names_in(path).unwrap_or_default();
            if names.iter().filter(|name| !remove(console, &inside(path, name), true, is_forced)).count() > 0
            {
                return false;
            }
            fs::remove_dir(text::path(path))
        }
        Ok(it) if it.is_dir() => Err(io::Error::from_raw_os_error(libc::EISDIR)),
        found => found.and_then(|_| fs::remove_file(text::path(path))),
    };
    match removed {
        Err(error)
            if !is_forced || !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            console.fail(&format!("cannot remove {}", quoted(path)), &error);
            false
        }
        _ => true,
    }
}

pub fn rm(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["r recursive", "R", "f force"]);
    let (is_recursive, is_forced) =
        (matches.opt_present("r") || matches.opt_present("R"), matches.opt_present("f"));
    for path in if is_forced { &matches.free } else { options::operands(&matches, args) } {
        // The real one guards these.
        if matches!(last_part(path), "." | ".." | "/") {
            lacks_arguments(args);
        }
        remove(console, path, is_recursive, is_forced);
    }
}

pub fn touch(console: &mut Console, args: &[String]) {
    for path in options::operands(&options::parse(args, &[]), args) {
        let mut options = File::options();
        let opened = options.write(true).create(true).custom_flags(libc::O_NONBLOCK).open(text::path(path));
        let set =
            unsafe { libc::utimensat(libc::AT_FDCWD, text::c_string(path).as_ptr(), std::ptr::null(), 0) };
        if let Err(error) = system::checked(set) {
            console.fail(&format!("cannot touch {}", quoted(path)), &opened.err().unwrap_or(error));
        }
    }
}

/// The permissions that a mode such as `644` or `u+x,go-w` makes of the `old` ones.
fn changed(mode: &str, old: u32) -> Option<u32> {
    if text::is_digits(mode) {
        return u32::from_str_radix(mode, 8).ok().filter(|bits| *bits <= 0o7777);
    }
    let bits = |letters: &str, known: &[(char, u32)]| {
        letters.chars().try_fold(0, |all, letter| Some(all | known.iter().find(|(it, _)| *it == letter)?.1))
    };
    mode.split(',').try_fold(old & 0o7777, |old, clause| {
        let (who, rest) = clause.split_at(clause.find(['+', '-', '='])?);
        let whose = bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?;
        let given = bits(&rest[1..], &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
        let given = given & if who.is_empty() { !system::umask() } else { whose };
        match &rest[..1] {
            "+" => Some(old | given),
            _ if who.is_empty() => None,
            "-" => Some(old & !given),
            _ => Some((old & !whose) | given),
        }
    })
}

pub fn chmod(console: &mut Console, args: &[String]) {
    let operands = options::parse(args, &[]).free;
    let Some((mode, paths)) = operands.split_first().filter(|(_, paths)| !paths.is_empty()) else {
        lacks_arguments(args)
    };
    for path in paths {
        let set = |old: Metadata| {
            let bits = changed(mode, old.mode()).unwrap_or_else(|| lacks(format!("the mode `{mode}`")));
            fs::set_permissions(text::path(path), Permissions::from_mode(bits))
        };
        match text::path(path).metadata().map(set) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => console.fail(&format!("changing permissions of {}", quoted(path)), &error),
            Err(error) => console.fail(&format!("cannot access {}", quoted(path)), &error),
        }
    }
}
