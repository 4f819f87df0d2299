//! What is known about a module as a whole, once its runtimes have been recognised.

use super::width::PointerWidth;
use ndwasm_kernel::calls::processes::wasi_child::DirectorySource;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Features {
    pub system: SystemInterface,
    pub width: PointerWidth,
    /// It was built for threads.
    pub threads: bool,
    /// Its panics or exceptions unwind, so it can catch them.
    pub unwinds: bool,
    /// A second test can be run on a thread of its own, beside the one that is checked.
    pub beside: bool,
    /// An optimiser has been at it, so that a line may run without code of its own.
    pub is_optimised: bool,
    /// The addresses of the statics that can change, but for libc's.
    pub statics: Range<u32>,
    /// No address below this can be used.
    pub unmapped: u64,
    /// On Linux, the addresses that are read-only.
    pub constants: Range<u32>,
    /// The functions in the table that take only the first of a signal handler's three arguments, with how many, by slot.
    pub short_handlers: BTreeMap<u32, usize>,
    pub startup_environment: StartupEnvironment,
    /// For a WASI module that is started as a child process.
    pub directory_source: DirectorySource,
    /// What ndwasm cannot see when it runs this module, in words for the user.
    pub gaps: Vec<String>,
    /// Why `audit` cannot follow its calls, if it cannot.
    pub audit_gap: Option<&'static str>,
}

/// Whose system calls a module makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SystemInterface {
    #[default]
    Wasi,
    /// It was built for `wasm64-unknown-linux-musl`, with ndwasm's own libc.
    Linux,
}

/// What a guest gets when it asks for all its environment variables, as it does once at its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartupEnvironment {
    /// This world's. No later read can be seen, so this counts as the test's read of every variable.
    #[default]
    ReadByTest,
    /// This world's, but as no choice of the test's. Hooks see each later read, and make the choice there.
    ReadByRuntime,
    /// The baseline's. Hooks see each later read, and give this world's value in its place.
    Baseline,
}
