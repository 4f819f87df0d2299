//! Directories in the cache that are made once, and are either whole or absent.

use super::error::SysrootError;
use crate::cargo::invocation::show_progress;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

/// The file of an entry that lists its other files, with their sizes.
const CONTENTS: &str = "contents";

/// The directories in which one entry is made.
pub struct Draft<'a> {
    /// Is empty at first, and becomes the entry.
    pub output: &'a Path,
    /// Is kept if the call fails or is killed, so that the next goes on from there.
    pub work: &'a Path,
}

/// One line for each file below `directory`, in a fixed order.
fn list_files(directory: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let (name, metadata) = (entry.file_name(), entry.metadata()?);
        if metadata.is_dir() {
            lines.extend(list_files(&entry.path())?.lines().map(|line| format!("{}/{line}", name.display())));
        } else if name != CONTENTS && !name.as_encoded_bytes().starts_with(b".") {
            lines.push(format!("{} {}", name.display(), metadata.len()));
        }
    }
    lines.sort();
    Ok(lines.join("\n"))
}

/// Whether the entry is there, and nothing has removed or cut short a file of it, as a tool that tidies caches may.
pub fn is_whole(entry: &Path) -> bool {
    fs::read_to_string(entry.join(CONTENTS)).is_ok_and(|then| list_files(entry).is_ok_and(|now| now == then))
}

/// Makes the directory `entry` unless it is whole. Of several calls at once, one makes it and the others wait.
pub fn ensure(
    entry: &Path,
    make: impl FnOnce(Draft) -> Result<(), SysrootError>,
) -> Result<(), SysrootError> {
    if is_whole(entry) {
        return Ok(());
    }
    // The system releases the lock of a process that is killed.
    let lock = File::create(entry.with_added_extension("lock"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            show_progress(
                "    Blocking waiting for file lock on the sysroot, which another call is building",
            );
            lock.lock()?;
        }
        other => other.map_err(io::Error::from)?,
    }
    let (work, rejection) = (entry.with_added_extension("work"), entry.with_added_extension("rejected"));
    if is_whole(entry) {
        return Ok(());
    }
    // The entry's name covers the compiler and the source, so they would only give the same error again.
    if let Some(error) = fs::read_to_string(&rejection).ok().filter(|error| !error.is_empty()) {
        return Err(SysrootError::Rejected(error));
    }
    fs::create_dir_all(&work)?;
    // Each call has an output of its own, since the children of a killed one may still be writing.
    let draft = tempfile::tempdir_in(&work)?;
    let output = draft.path().join("output");
    fs::create_dir(&output)?;
    match make(Draft { output: &output, work: &work }) {
        Ok(()) => {
            fs::write(output.join(CONTENTS), list_files(&output)?)?;
            _ = fs::remove_dir_all(entry);
            fs::rename(output, entry)?;
        }
        Err(SysrootError::Rejected(error)) => {
            _ = fs::write(rejection, &error).and_then(|()| fs::remove_dir_all(work));
            return Err(SysrootError::Rejected(error));
        }
        Err(error) => return Err(error),
    }
    _ = fs::remove_dir_all(work);
    Ok(())
}

/// Gives `directory` this file under the same name, without a copy if the file system allows.
pub fn link_into(file: &Path, directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let link = directory.join(file.file_name().unwrap_or_default());
    fs::hard_link(file, &link).or_else(|_| fs::copy(file, link).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU8, Ordering};

    #[test]
    fn of_several_calls_at_once_one_makes_the_entry_and_all_see_it_whole() {
        let (cache, made) = (tempfile::tempdir().unwrap(), AtomicU8::new(0));
        let entry = cache.path().join("entry");
        let call = || {
            let make = |draft: Draft| {
                made.fetch_add(1, Ordering::Relaxed);
                Ok(fs::write(draft.output.join("file"), "whole")?)
            };
            ensure(&entry, make).unwrap();
            assert_eq!(fs::read(entry.join("file")).unwrap(), b"whole");
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(call)));
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn an_entry_with_a_file_that_is_cut_short_is_made_again() {
        let cache = tempfile::tempdir().unwrap();
        let entry = cache.path().join("entry");
        for _ in 0..2 {
            ensure(&entry, |draft| Ok(fs::write(draft.output.join("file"), "whole")?)).unwrap();
            assert_eq!(fs::read(entry.join("file")).unwrap(), b"whole");
            fs::write(entry.join("file"), "cut").unwrap();
        }
    }

    #[test]
    fn a_failure_leaves_no_entry_and_only_a_rejection_is_remembered() {
        let cache = tempfile::tempdir().unwrap();
        let entry = cache.path().join("entry");
        let failed = ensure(&entry, |draft| {
            fs::write(draft.output.join("half"), "").and_then(|()| fs::write(draft.work.join("kept"), ""))?;
            Err(SysrootError::Failed("no network".to_owned()))
        });
        assert!(matches!(failed, Err(SysrootError::Failed(_))) && !entry.exists());
        _ = ensure(&entry, |draft| {
            assert!(draft.work.join("kept").exists() && !draft.output.join("half").exists());
            Err(SysrootError::Rejected("a new Rust".to_owned()))
        });
        assert_eq!(ensure(&entry, |_| Ok(())).unwrap_err().to_string(), "a new Rust");
    }
}
