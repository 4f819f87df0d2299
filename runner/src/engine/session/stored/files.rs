//! Reads and writes the files that the user names. A file is replaced atomically, so no reader sees half of it.

use crate::engine::session::error::Error;
use crate::platform;
use ndwasm_model::units;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The bytes of the file that `option` names, or for `-` of our own standard input.
pub fn read_bounded(path: &Path, option: &str, largest: u64) -> Result<Vec<u8>, Error> {
    let too_large = || io::Error::other(format!("it is larger than {}", units::size(largest)));
    let read = || {
        let source: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ if path.metadata()?.len() > largest => return Err(too_large()),
            _ => Box::new(File::open(path)?),
        };
        let mut bytes = Vec::new();
        let len = source.take(largest + 1).read_to_end(&mut bytes)?;
        if len as u64 > largest { Err(too_large()) } else { Ok(bytes) }
    };
    read().map_err(|error| {
        Error::usage(
            format!("cannot read {} for `{option}`: {error}", path.display()),
            format!("name a file that can be read, of up to {}", units::size(largest)),
        )
    })
}

pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot write to {}: {cause}", path.display()), "give `--output` another file")
}

/// `output` with links followed. It refuses one that cannot be written.
pub fn writable(output: &Path) -> Result<PathBuf, Error> {
    let target = resolved(output);
    if target.file_name().is_none() || output.as_os_str() == "-" || (target.exists() && !target.is_file()) {
        return Err(unwritable(output, "it is not a plain file"));
    }
    draft_beside(&target).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => unwritable(output, "its directory does not exist"),
        kind => unwritable(output, kind),
    })?;
    Ok(target)
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // By default only its owner can read a temporary file, but this one becomes an ordinary file.
    if let Some(permissions) = platform::permissions(0o666) {
        builder.permissions(permissions);
    }
    builder.prefix(".ndwasm-").tempfile_in(directory_of(path))
}

/// A reader sees the old bytes or the new, whenever the process ends.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, bytes, |_| Ok(()))
}

/// The same for bytes that come from `original`. No one may read the file who could not read that.
pub fn replace_as_guarded_as(path: &Path, bytes: &[u8], original: Option<&Metadata>) -> io::Result<()> {
    replace_with(path, bytes, |draft| platform::share_no_more(draft, original))
}

fn replace_with(path: &Path, bytes: &[u8], restrict: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    restrict(draft.as_file())?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}

/// The same for a file that only its owner may read.
pub fn replace_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(".ndwasm-").tempfile_in(directory_of(path))?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// As [`replace`] where that can be done. A device or a pipe is written to, and so is a file in a directory
/// that takes no new one.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(old)
            if !old.is_file()
                || draft_beside(path).is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied) =>
        {
            std::fs::write(path, bytes)
        }
        _ => replace(path, bytes),
    }
}

/// The entry at `path`, in its directory's real place.
pub fn in_real_directory(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or(path.to_owned());
    let directory = whole.parent().and_then(|directory| directory.canonicalize().ok());
    directory.zip(whole.file_name()).map_or(whole.clone(), |(directory, name)| directory.join(name))
}

/// Where a write to `path` lands, whether or not a file is there.
pub fn resolved(path: &Path) -> PathBuf {
    /// As on Linux.
    const MOST_LINKS: usize = 40;
    let follow = |path: &PathBuf| Some(in_real_directory(&path.parent()?.join(path.read_link().ok()?)));
    let last = || std::iter::successors(Some(in_real_directory(path)), follow).take(MOST_LINKS).last();
    path.canonicalize().ok().or_else(last).unwrap_or_default()
}
