//! Tells the user's own code from std and dependencies.

use super::{names, unsafe_code};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Parts of the paths of toolchains, and of what Cargo downloads.
const FOREIGN_PATHS: &[&str] = &[
    "/rustc/",
    "/rust/deps/",
    "/lib/rustlib/",
    "/registry/src/",
    "/git/checkouts/",
    "wasisdk:",
    "/wasi-libc",
    "/wasi-sysroot/",
    "/libc-top-half/",
    "/libc-bottom-half/",
    "/include/c++/",
    "/c++/v1/",
    "/libcxx/",
    "/libcxxabi/",
    "/compiler-rt/",
    "/libunwind/",
    "/usr/include/",
    "/usr/lib/",
];

/// For code without lines: std's crates, and the libraries that stand between it and most tests.
const FOREIGN_CRATES: &[&str] = &[
    "__rustc",
    "ahash",
    "alloc",
    "chrono",
    "core",
    "dlmalloc",
    "fastrand",
    "foldhash",
    "getrandom",
    "getopts",
    "hashbrown",
    "indexmap",
    "jiff",
    "libc",
    "libm",
    "ndwasm_libc",
    "ndwasm_test",
    "once_cell",
    "panic_abort",
    "panic_unwind",
    "rand",
    "rand_chacha",
    "rand_core",
    "rustc_demangle",
    "rustix",
    "std",
    "tempfile",
    "test",
    "time",
    "tokio",
    "unwind",
    "uuid",
    "wasi",
    "wasip1",
];

/// Whose code is whose. Without a package to go by, it judges by paths and names alone.
#[derive(Clone, Debug, Default)]
pub struct Ownership {
    /// The directories of packages, each with whether it is the user's.
    pub packages: Vec<(PathBuf, bool)>,
    has_unsafe_code: Arc<OnceLock<bool>>,
}

impl Ownership {
    pub fn of(packages: Vec<(PathBuf, bool)>) -> Ownership {
        Ownership { packages, ..Ownership::default() }
    }

    /// Whether the user's code may be other than safe Rust, as it may if there is no package to look at.
    pub fn has_unsafe_code(&self) -> bool {
        *self.has_unsafe_code.get_or_init(|| {
            let mut own = self.packages.iter().filter(|(_, is_own)| *is_own).peekable();
            own.peek().is_none() || own.any(|(directory, _)| unsafe_code::package_has_any(directory))
        })
    }

    pub fn owns_file(&self, path: &Path) -> bool {
        let holders = self.packages.iter().filter(|(directory, _)| path.starts_with(directory));
        let holder = holders.max_by_key(|(directory, _)| directory.as_os_str().len());
        // A user's package may itself lie anywhere, even among Cargo's downloads.
        let (base, own) = holder.map_or((Path::new(""), true), |(directory, own)| (directory, *own));
        let mut directories = path.ancestors().take_while(|directory| *directory != base);
        own && !path.strip_prefix(base).is_ok_and(|inside| is_foreign(&Path::new("/").join(inside)))
            && !path.starts_with("library")
            && !directories.any(|directory| directory.join(".cargo-checksum.json").is_file())
    }

    /// A C function cannot be told from libc's by its name, so only `main` counts.
    pub fn owns_function(&self, symbol: &str) -> bool {
        if !names::is_rust(symbol) {
            return matches!(symbol, "main" | "__original_main" | "__main_argc_argv");
        }
        let path = names::path(&names::readable(symbol));
        let first = path.trim_start_matches(['&', '*', '[', '(']).split("::").next().unwrap_or_default();
        // A method of a type parameter or of a primitive type is generic code from a library.
        let is_crate = first.starts_with(|letter: char| letter.is_lowercase() || letter == '_')
            && !first.contains([' ', ']', ')'])
            && first != "str";
        is_crate && !FOREIGN_CRATES.contains(&first)
    }
}

fn is_foreign(path: &Path) -> bool {
    let text = path.to_string_lossy().replace('\\', "/");
    FOREIGN_PATHS.iter().any(|part| text.contains(part))
}
