//! `cp` and `mv`.

use super::common::options;
use super::common::quoting::quoted;
use super::files::inside;
use super::strings::last_part;
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::{system, text};
use std::fs::{self, DirBuilder, File, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};

/// Each source of `cp` or `mv` that exists, with where it goes.
fn transfers(
    console: &mut Console,
    operands: &[String],
    stat: fn(&str) -> io::Result<Metadata>,
) -> Vec<(String, Metadata, String)> {
    let [sources @ .., target] = operands else { lacks_arguments(operands) };
    let is_into = text::path(target).is_dir();
    if sources.is_empty() || (sources.len() > 1 && !is_into) {
        lacks_arguments(operands);
    }
    let transfer = |source: &String| {
        let found = stat(source)
            .map_err(|error| console.fail(&format!("cannot stat {}", quoted(source)), &error))
            .ok()?;
        let target = if is_into { inside(target, last_part(source)) } else { target.clone() };
        if text::path(&target).metadata().is_ok_and(|it| (it.dev(), it.ino()) == (found.dev(), found.ino())) {
            lacks("a source that is its own target");
        }
        Some((source.clone(), found, target))
    };
    sources.iter().filter_map(transfer).collect()
}

/// `found` is the source's. With `preserves` the copy gets its permissions and times.
fn copy(source: &str, found: &Metadata, target: &str, preserves: bool) -> io::Result<()> {
    let (from, to, mode) = (text::path(source), text::path(target), found.mode() & 0o777);
    if found.is_symlink() {
        return symlink(from.read_link()?, to);
    }
    if found.is_dir() {
        if !to.is_dir() {
            DirBuilder::new().mode(mode).create(&to)?;
        }
        if to.canonicalize()?.starts_with(from.canonicalize()?) {
            lacks("a copy of a directory into itself");
        }
        for name in system::names_in(source)? {
            let source = inside(source, &name);
            let found = text::path(&source).symlink_metadata()?;
            if !(found.is_file() || found.is_dir() || found.is_symlink()) {
                lacks("a copy of a directory with a special file");
            }
            copy(&source, &found, &inside(target, &name), preserves)?;
        }
    } else {
        let mut options = File::options();
        io::copy(
            &mut File::open(from)?,
            &mut options.write(true).create(true).truncate(true).mode(mode).open(&to)?,
        )?;
    }
    if preserves {
        File::open(&to)?
            .set_times(FileTimes::new().set_accessed(found.accessed()?).set_modified(found.modified()?))?;
        fs::set_permissions(to, found.permissions())?;
    }
    Ok(())
}

pub fn cp(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["r recursive", "R", "p", "f force"]);
    let is_recursive = matches.opt_present("r") || matches.opt_present("R");
    let stat = match is_recursive {
        true => |it: &str| text::path(it).symlink_metadata(),
        false => |it: &str| text::path(it).metadata(),
    };
    for (source, found, target) in transfers(console, &matches.free, stat) {
        if found.is_dir() && !is_recursive {
            console.report(1, &format!("-r not specified; omitting directory {}", quoted(&source)));
        } else if let Err(error) = copy(&source, &found, &target, matches.opt_present("p")) {
            lacks(format!("a copy that fails with `{}`", system::reason(&error)));
        }
    }
}

pub fn mv(console: &mut Console, args: &[String]) {
    let operands = options::parse(args, &["f force"]).free;
    for (source, _, target) in transfers(console, &operands, |it| text::path(it).symlink_metadata()) {
        if let Err(error) = fs::rename(text::path(&source), text::path(&target)) {
            lacks(format!("a move that fails with `{}`", system::reason(&error)));
        }
    }
}
