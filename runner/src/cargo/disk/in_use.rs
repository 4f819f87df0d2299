//! Locks that keep `ndwasm clean` away from the directories of a call that is running.
//!
//! The lock is on the directory itself, so it needs no file and no right to write. Where the system has no such locks,
//! nothing is protected and nothing fails.

use crate::cargo::invocation::show_progress;
use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::path::Path;

/// Makes `directory`, and marks it as in use until this process ends. Tests read their files long after the build.
pub fn hold(directory: &Path) {
    while let Ok(file) = fs::create_dir_all(directory).and_then(|()| File::open(directory)) {
        if matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            show_progress(&format!("    Blocking waiting for file lock on {}", directory.display()));
            _ = file.lock_shared();
        }
        let Ok(held) = Handle::from_file(file) else { return };
        // `clean` may have removed the directory before this got the lock.
        if Handle::from_path(directory).is_ok_and(|now| now == held) {
            return std::mem::forget(held);
        }
    }
}

/// Does `work` while no other call can use any of these directories or lock files. Gives nothing if one is in use.
pub fn if_unused<T>(paths: &[impl AsRef<Path>], work: impl FnOnce() -> T) -> Option<T> {
    let files = Vec::from_iter(paths.iter().filter_map(|path| File::open(path).ok()));
    let is_used = files.iter().any(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
    (!is_used).then(work)
}
