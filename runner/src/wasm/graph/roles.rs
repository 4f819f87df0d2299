//! Which functions are sources of nondeterminism, and at which a search for one ends.

use crate::wasm::module::role::{FactorSource, Role};
use ndwasm_model::Factor::{Clock, Env, Fs, Hash, Layout, Random, Schedule};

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
    "ndwasm_test::",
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

/// `known` is the role that the function has by its hook or its system interface, if any.
pub fn of(path: &str, is_import: bool, known: Option<Role>) -> Role {
    let of_table = TABLES
        .iter()
        .find_map(|table| path.trim_start_matches(['&']).trim_start_matches("mut ").strip_prefix(table));
    let is_in = |list: &[&str], name: Option<&str>| name.is_some_and(|name| list.contains(&name));
    match path {
        _ if is_import => of_import(path),
        _ if let Some(role) = known => role,
        "core::fmt::pointer_fmt_inner" => Role::leaking(&[Layout]),
        "std::fs::Metadata::modified"
        | "std::fs::Metadata::accessed"
        | "std::fs::Metadata::created"
        | "std::fs::Metadata::fmt" => Role::leaking(&[Clock, Fs]),
        "std::thread::functions::sleep" => Role::touching(&[Clock]),
        "ndwasm_guest::qualified::nondet::NonDet::from_source" => Role::Guard,
        _ if path.starts_with("ndwasm_guest::qualified::sources::") => Role::Guard,
        _ if is_in(WALKS, of_table) => {
            Role::Source(FactorSource { factors: &[Hash], leaks: true, is_walk: true })
        }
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
        "clock_time_get" | "clock_res_get" => Role::leaking(&[Clock]),
        "random_get" => Role::leaking(&[Random]),
        "environ_get" | "environ_sizes_get" => Role::leaking(&[Env]),
        "fd_readdir" => Role::leaking(&[Fs]),
        "thread-spawn" => Role::leaking(&[Schedule]),
        "poll_oneoff" => Role::touching(&[Clock]),
        // A guest's files and its standard input are declared inputs.
        "fd_read" => Role::touching(&[Fs]),
        _ if name.starts_with("path_") || name.starts_with("fd_filestat_") => Role::touching(&[Clock, Fs]),
        _ => Role::Plain,
    }
}
