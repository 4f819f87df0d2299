//! The functions of libc that wrappers call.

use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::{FunctionIndex, Helper};

pub const MALLOC: Helper = Helper { paths: &["malloc"], signature: "p>p" };
pub const FREE: Helper = Helper { paths: &["free"], signature: "p>" };
pub const PTHREAD_CREATE: Helper =
    Helper { paths: &["__pthread_create", "pthread_create"], signature: "iiii>i" };

/// The allocator behind wasi-libc's `malloc`.
pub const DLMALLOC: &str = "dlmalloc";

/// C strings are cut to this length. No variable that a world sets and no valid path is as long.
pub const LONGEST_STRING: usize = 4_096;

/// Whether its allocator is known to align every block to 16 bytes.
pub fn aligns_blocks(module: &FunctionIndex) -> bool {
    module.parsed.system() == SystemInterface::Linux || !module.named(DLMALLOC).is_empty()
}

pub fn has_heap(module: &FunctionIndex) -> bool {
    module.has(MALLOC) && module.has(FREE)
}
