//! Starts a guest in a package's directory, which WASI has no way to do.
//!
//! Until the guest changes directory itself, each relative path is made absolute on its way into libc.
//! From then on libc knows the directory, and nothing is changed.

use std::collections::VecDeque;

/// A path is needed until its call reaches the host, and a call has two at most. This many are kept,
/// so that threads can be at that point together.
const KEPT_PATHS: usize = 64;

#[derive(Default)]
pub struct WorkingDirectory {
    /// Whether libc knows the directory by now.
    pub handed_over: bool,
    /// The guest's blocks that hold absolute paths, oldest first.
    blocks: VecDeque<u32>,
}

impl WorkingDirectory {
    /// The directory, as long as libc does not know it.
    pub fn of<'a>(&self, setting: &'a crate::wasm::inputs::Setting) -> Option<&'a str> {
        setting
            .inputs
            .package
            .as_ref()
            .filter(|_| !self.handed_over)
            .map(|package| package.directory.as_str())
    }

    /// Notes a new block, and gives one that is no longer needed, or zero.
    pub fn keep(&mut self, block: u32) -> u32 {
        self.blocks.push_back(block);
        if self.blocks.len() > KEPT_PATHS { self.blocks.pop_front().unwrap_or(0) } else { 0 }
    }
}
