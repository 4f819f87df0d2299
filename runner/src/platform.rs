//! All that depends on the operating system. No other file may.

use std::fs::{Metadata, Permissions};
use std::io;
use std::path::Path;

/// The path of our own standard input, on the systems that have one.
pub const STDIN: &str = "/dev/stdin";

/// The environment variable with the directories in which a program's shared libraries are looked for.
pub const LIBRARY_PATH: &str = cfg_select! {
    windows => "PATH",
    target_os = "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
    _ => "LD_LIBRARY_PATH",
};

/// Where the headers of system libraries are installed, on the systems that have such a place.
pub const HEADERS: [&str; 3] = ["/usr/include", "/usr/local/include", "/opt/homebrew/include"];

/// On Windows a fiber's stack is the system's own.
pub const FIBERS_TAKE_ANY_STACK: bool = cfg!(unix);

/// Unix permissions, where there are such.
pub fn permissions(mode: u32) -> Option<Permissions> {
    cfg_select! {
        unix => Some(std::os::unix::fs::PermissionsExt::from_mode(mode)),
        _ => { _ = mode; None }
    }
}

/// Whether something else ended a process, as opposed to a crash of its own.
pub fn was_killed(status: std::process::ExitStatus) -> bool {
    cfg_select! {
        unix => {
            use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
            matches!(std::os::unix::process::ExitStatusExt::signal(&status), Some(SIGHUP | SIGINT | SIGKILL | SIGTERM))
        }
        _ => { _ = status; false }
    }
}

/// Takes from the new file `copy` each permission that `original` does not give. Without an original that is a
/// plain file, only its owner keeps any.
pub fn share_no_more(copy: &std::fs::File, original: Option<&Metadata>) -> io::Result<()> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::{MetadataExt, PermissionsExt};
            let own = copy.metadata()?;
            let allowed = match original.filter(|it| it.is_file()) {
                Some(original) if original.gid() == own.gid() => original.mode(),
                // Those who are in one group and not in the other would change sides.
                Some(original) if original.mode() & 0o044 == 0o044 => original.mode() & 0o744,
                _ => 0,
            };
            copy.set_permissions(Permissions::from_mode(own.mode() & (allowed | 0o600)))
        }
        _ => { _ = (copy, original); Ok(()) }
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
    has_limit("Max file size")
}

/// Whether `ulimit -v` is set, as far as that can be told.
pub fn limits_address_space() -> bool {
    has_limit("Max address space")
}

fn has_limit(name: &str) -> bool {
    let limits = std::fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let limit = limits.lines().find_map(|line| line.strip_prefix(name));
    limit.is_some_and(|limit| !limit.trim_start().starts_with("unlimited"))
}

/// The device and inode of a file, which its hard links share.
pub fn inode(file: &Metadata) -> Option<(u64, u64)> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            Some((file.dev(), file.ino()))
        }
        _ => { _ = file; None }
    }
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
