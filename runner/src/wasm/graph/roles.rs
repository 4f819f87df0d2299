//! Which functions are sources of nondeterminism, and at which a search for one ends.

use crate::wasm::instrument::hook::{Capability, Hook};
use ndwasm_model::Factor;
use ndwasm_model::Factor::{Clock, Env, Fs, Hash, Layout, Pid, Random, Schedule};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// What it calls does not count: it reports a failure, or is libtest.
    Cut,
    /// What it calls on the way to its answer does not count either.
    Source(Source),
    /// The same, but it runs the user's code too.
    Spawn,
    /// A source of the SDK. What it reaches comes out with a qualifier.
    Guard,
    /// It walks a hash table, and its result does not show the order.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub factors: &'static [Factor],
    /// Whether the caller gets a value that may differ. A sleep, or opening a file, only touches its factor.
    pub leaks: bool,
    /// Whether it is a walk over a hash table.
    pub is_walk: bool,
}

/// The starts of the paths of what runs only to fail, and of what does not count for other reasons.
const CUTS: &[&str] = &[
    "core::panicking::",
    "std::panicking::begin_panic",
    "std::panicking::panic_",
    "std::panicking::rust_panic",
    "std::panic::resume_unwind",
    "__rustc::rust_begin_unwind",
    "__rustc::rust_panic",
    "rust_begin_unwind",
    "alloc::alloc::handle_alloc_error",
    "std::alloc::rust_oom",
    "core::result::unwrap_failed",
    "test::",
    // What is printed is formatted by functions that the caller refers to.
    "std::io::stdio::_print",
    "std::io::stdio::_eprint",
    // libc's locks wait through this, which reads the clock only if it is given a deadline.
    "__timedwait",
];
/// These make a message of their error, and do nothing else that could count.
const UNWRAPPING: &[&str] = &["unwrap", "expect", "unwrap_err", "expect_err"];
const TABLES: &[&str] = &["std::collections::hash::map::HashMap::", "std::collections::hash::set::HashSet::"];
const WALKS: &[&str] = &[
    "iter",
    "iter_mut",
    "into_iter",
    "keys",
    "into_keys",
    "values",
    "values_mut",
    "into_values",
    "drain",
    "extract_if",
    "retain",
    "fmt",
    "union",
    "intersection",
    "difference",
    "symmetric_difference",
];
const UNORDERED: &[&str] = &["eq", "ne", "is_subset", "is_superset", "is_disjoint"];

const fn leaking(factors: &'static [Factor]) -> Role {
    Role::Source(Source { factors, leaks: true, is_walk: false })
}

const fn touching(factors: &'static [Factor]) -> Role {
    Role::Source(Source { factors, leaks: false, is_walk: false })
}

pub fn of(path: &str, is_import: bool, hook: Option<&Hook>) -> Role {
    let of_table = TABLES
        .iter()
        .find_map(|table| path.trim_start_matches(['&']).trim_start_matches("mut ").strip_prefix(table));
    let is_in = |list: &[&str], name: Option<&str>| name.is_some_and(|name| list.contains(&name));
    match (path, hook) {
        _ if is_import => of_import(path),
        (_, Some(Hook::TestMain)) => Role::Cut,
        (_, Some(Hook::Getenv | Hook::Environ | Hook::TempDir | Hook::HomeDir | Hook::Cpus)) => {
            leaking(&[Env])
        }
        (_, Some(Hook::Setenv | Hook::Unsetenv | Hook::Putenv | Hook::Clearenv | Hook::Sysconf)) => {
            touching(&[Env])
        }
        (_, Some(Hook::ProcessId)) => leaking(&[Pid]),
        (
            _,
            Some(
                Hook::HashKeys
                | Hook::MapKeys
                | Hook::HashSeed
                | Hook::Fixed
                | Hook::MakesSharedSeed
                | Hook::SharedSeeds
                | Hook::Sealed
                | Hook::Within(Hash),
            ),
        ) => leaking(&[Hash]),
        (_, Some(Hook::Draw | Hook::DrawBytes | Hook::Within(_))) => leaking(&[Random]),
        (_, Some(Hook::Spawn)) => Role::Spawn,
        (_, Some(Hook::Needs(Capability::Thread))) => leaking(&[Schedule]),
        ("core::fmt::pointer_fmt_inner", _) => leaking(&[Layout]),
        (
            "std::fs::Metadata::modified"
            | "std::fs::Metadata::accessed"
            | "std::fs::Metadata::created"
            | "std::fs::Metadata::fmt",
            _,
        ) => leaking(&[Clock, Fs]),
        ("std::thread::functions::sleep" | "std::thread::sleep", _) => touching(&[Clock]),
        ("ndwasm_guest::qualified::nondet::NonDet::from_source", _) => Role::Guard,
        _ if path.starts_with("ndwasm_guest::qualified::sources::") => Role::Guard,
        _ if is_in(WALKS, of_table) => Role::Source(Source { factors: &[Hash], leaks: true, is_walk: true }),
        _ if is_in(UNORDERED, of_table) || path.trim_start_matches('&').starts_with("ndwasm_guest::") => {
            Role::Unordered
        }
        _ if is_in(UNWRAPPING, path.strip_prefix("core::result::Result::")) => Role::Cut,
        _ if CUTS.iter().any(|start| path.starts_with(start)) => Role::Cut,
        _ => Role::Plain,
    }
}

fn of_import(name: &str) -> Role {
    match name {
        "clock_time_get" | "clock_res_get" => leaking(&[Clock]),
        "random_get" => leaking(&[Random]),
        "environ_get" | "environ_sizes_get" => leaking(&[Env]),
        "fd_readdir" => leaking(&[Fs]),
        "thread-spawn" => leaking(&[Schedule]),
        "poll_oneoff" => touching(&[Clock]),
        // A guest's files and its standard input are declared inputs.
        "fd_read" => touching(&[Fs]),
        _ if name.starts_with("path_") || name.starts_with("fd_filestat_") => touching(&[Clock, Fs]),
        _ => Role::Plain,
    }
}
