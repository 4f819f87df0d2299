//! All that depends on the operating system. No other file may.

use std::fs::{Metadata, Permissions};
use std::io;
use std::path::Path;

/// The path of our own standard input, on the systems that have one.
pub const STDIN: &str = "/dev/stdin";

/// Unix permissions, where there are such.
pub fn permissions(mode: u32) -> Option<Permissions> {
    cfg_select! {
        unix => Some(std::os::unix::fs::PermissionsExt::from_mode(mode)),
        _ => { _ = mode; None }
    }
}

pub fn symlink(target: &Path, at: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, at),
        _ => if target.is_dir() { std::os::windows::fs::symlink_dir(target, at) } else { std::os::windows::fs::symlink_file(target, at) },
    }
}

/// A write past `ulimit -f` is then an error like a full disk's, and does not end the process.
pub fn survive_file_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
}

/// On Linux the engine keeps a module's first memory in a file of no name, which `ulimit -f` limits too.
pub fn limits_file_size() -> bool {
    let limits = std::fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let limit = limits.lines().find_map(|line| line.strip_prefix("Max file size"));
    limit.is_some_and(|limit| !limit.trim_start().starts_with("unlimited"))
}

/// Differs between two files, and between two states of one.
pub fn identity(file: &Metadata) -> String {
    let more = cfg_select! {
        unix => {{
            use std::os::unix::fs::MetadataExt;
            (file.dev(), file.ino(), file.ctime(), file.ctime_nsec())
        }}
        _ => file.created().ok(),
    };
    format!("{:?}", (file.len(), file.modified().ok(), more))
}
