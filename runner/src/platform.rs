//! All that depends on the operating system. No other file may.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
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

/// Tells which pages of this process have been touched. Only Linux has one.
pub struct PageMap {
    file: File,
    page: usize,
    entries: Vec<u8>,
}

impl PageMap {
    pub fn open() -> Option<PageMap> {
        let page = cfg_select! {
            target_os = "linux" => Some(rustix::param::page_size()),
            _ => None,
        };
        Some(PageMap { page: page?, file: File::open("/proc/self/pagemap").ok()?, entries: Vec::new() })
    }

    /// The pages of an anonymous mapping that may hold more than zeros, as offsets from its `start`.
    pub fn in_use(&mut self, start: usize, len: usize) -> Option<Vec<Range<usize>>> {
        const ENTRY: usize = size_of::<u64>();
        const PRESENT_OR_SWAPPED: u64 = 0b11 << 62;
        self.entries.resize(len / self.page * ENTRY, 0);
        self.file.seek(SeekFrom::Start((start / self.page * ENTRY) as u64)).ok()?;
        self.file.read_exact(&mut self.entries).ok()?;
        let entries = self.entries.as_chunks::<ENTRY>().0.iter().enumerate();
        let used = entries.filter(|(_, entry)| u64::from_ne_bytes(**entry) & PRESENT_OR_SWAPPED != 0);
        Some(used.map(|(index, _)| index * self.page..(index + 1) * self.page).collect())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_page_map_has_each_page_that_was_written() {
        let mut pages = PageMap::open().unwrap();
        // An allocation of this size is a mapping of its own, which nothing has touched.
        let (mut bytes, len) = (vec![0_u8; 128 << 20], 64 << 20);
        let skipped = bytes.as_ptr().align_offset(pages.page) + (8 << 20);
        let written = [0, 5 * pages.page + 1, len - 1];
        written.iter().for_each(|at| bytes[skipped + at] = 1);
        let used = pages.in_use(std::hint::black_box(&bytes).as_ptr().addr() + skipped, len).unwrap();
        assert!(written.iter().all(|at| used.iter().any(|page| page.contains(at))), "{used:?}");
        // The system may have made huge pages round them.
        assert!(!used.iter().any(|page| page.contains(&(len / 2))));
    }
}
