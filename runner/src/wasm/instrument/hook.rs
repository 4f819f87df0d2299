//! What ndwasm knows about the functions of std, libc and libraries: one table, by name.
//!
//! To teach it a library, add a row here and a test against the real crate in `tests/guests/`.

use super::abi::GoEvent;
use ndwasm_model::Factor;
use std::fmt;

/// What is done in place of a function, or around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// Runs one test in place of libtest. Its function is found by shape and not by name.
    TestMain,
    /// The guest SDK's call to the host, which is found by its constant.
    Sdk,
    Getenv,
    Environ,
    Setenv,
    Unsetenv,
    Putenv,
    Clearenv,
    Sysconf,
    /// Resolves a path, its first argument, to a preopened directory.
    FindPath,
    Getcwd,
    Chdir,
    TempDir,
    HomeDir,
    Cpus,
    ProcessId,
    ThreadId,
    ThreadName,
    /// Writes 16 bytes of hash keys at its first argument.
    HashKeys,
    /// As `HashKeys`, and makes the thread's keys, at its second argument, count as not yet drawn.
    MapKeys,
    /// Gives a hasher's seed as its result.
    HashSeed,
    /// Gives random bytes as its result, in place of a generator that the random source seeds. So
    /// each draw is a choice with a line of its own.
    Draw,
    /// The same for the slice in its second and third arguments.
    DrawBytes,
    /// Whatever the function gets from the clock or the random source is this factor's choice.
    Within(Factor),
    /// The function gets the same time and random bytes in every world. It is for std's keys of a thread,
    /// when another hook gives each map its own.
    Fixed,
    /// What the function gets from the clock or the random source is the seed that a library's maps share.
    MakesSharedSeed,
    /// Gives the address of the 64 bytes that such a function made. So each use of them has a line.
    SharedSeeds,
    /// As `MakesSharedSeed`, for a seed that is also made of addresses. Only that seed's choice moves them, and
    /// no other factor's. The function must keep no block.
    Sealed,
    /// A panic begins. The third argument is its location.
    Panic,
    /// A panic's message has been printed, and its payload is about to be thrown.
    Throw,
    Malloc,
    Calloc,
    Realloc,
    PosixMemalign,
    AlignedAlloc,
    Free,
    RustAlloc,
    RustDealloc,
    RustRealloc,
    /// Takes the size of a thread's stack second, and raises one that is too small to hold any frames.
    StackSize,
    /// std spawns a thread. That has no points in it, and one after it.
    Spawn,
    /// std joins a thread, which has no points in it.
    Join,
    /// A thread's own code runs in here. There is a point before it and one after, and none outside.
    ThreadBody,
    /// The guest tries something that the sandbox lacks.
    Needs(Capability),
    /// A function of a Go program, which is found in its own table.
    Go(GoEvent),
}

/// Something that the sandbox lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Process,
    Socket,
    Thread,
    CpuCount,
    /// Anything else that std or libc does not have on WASI.
    Other,
}

impl Capability {
    pub const ALL: [Capability; 5] = [
        Capability::Process,
        Capability::Socket,
        Capability::Thread,
        Capability::CpuCount,
        Capability::Other,
    ];
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Capability::Process => "it starts a process",
            Capability::Socket => "it opens a socket",
            Capability::Thread => "it needs a thread, and was not built for `wasm32-wasip1-threads`",
            Capability::CpuCount => "it asks for the CPU count, which this build cannot be given",
            Capability::Other => "it asks for something that WASI lacks",
        })
    }
}

/// One function, or every copy of a generic one.
pub struct Known {
    /// As [`names::path`](crate::wasm::module::names::path) gives it. A `*` at its end stands for the rest.
    pub path: &'static str,
    /// As [`ParsedModule::signature`](crate::wasm::module::parsed::ParsedModule::signature) gives it, or `*` for any.
    pub signature: &'static str,
    pub hook: Hook,
    /// The row holds only for a function that calls all of these.
    pub calls: &'static [&'static str],
    /// The row holds only for a copy whose generic arguments contain this.
    pub of: Option<&'static str>,
    /// The row holds only in a module with a function whose path starts so.
    pub beside: Option<&'static str>,
    /// The row holds only for a copy of a generic function that was made for this item of a library. Its
    /// generic arguments say so or, where the mangling has none, the code that is inlined into it.
    pub made_for: Option<&'static str>,
}

const fn row(path: &'static str, signature: &'static str, hook: Hook) -> Known {
    Known { path, signature, hook, calls: &[], of: None, beside: None, made_for: None }
}

/// The allocator holds a spin lock, so no thread is switched out in it.
pub const ALLOCATOR: &[&str] = &[
    "dlmalloc",
    "dlfree",
    "malloc",
    "free",
    "calloc",
    "realloc",
    "prepend_alloc",
    "internal_memalign",
    "dispose_chunk",
    "try_realloc_chunk",
    "sbrk",
];

/// The starts of the paths of std's code that has statics of its own.
pub const RUNTIME: &[&str] =
    &["std::io::", "std::env::", "std::sys::env::", "std::thread::", "std::panicking::", "std::rt::"];

/// Where std draws the hash keys of a thread.
pub const THREAD_KEYS: &str = "std::sys::random::hashmap_random_keys";

pub const KNOWN: &[Known] = &[
    // wasi-libc reads the environment once, so that no later read would reach the host.
    row("getenv", "i>i", Hook::Getenv),
    row("__wasilibc_get_environ", ">i", Hook::Environ),
    row("setenv", "iii>i", Hook::Setenv),
    row("unsetenv", "i>i", Hook::Unsetenv),
    row("putenv", "i>i", Hook::Putenv),
    row("clearenv", ">i", Hook::Clearenv),
    row("sysconf", "i>i", Hook::Sysconf),
    // A WASI program starts in `/`, and has the code to go elsewhere only if it calls `chdir`.
    row("__wasilibc_find_relpath", "iiii>i", Hook::FindPath),
    row("__wasilibc_find_relpath_alloc", "iiiii>i", Hook::FindPath),
    row("getcwd", "ii>i", Hook::Getcwd),
    row("chdir", "i>i", Hook::Chdir),
    // These panic on WASI, or give nothing.
    row("std::env::temp_dir", "i>", Hook::TempDir),
    row("std::env::home_dir", "i>", Hook::HomeDir),
    row("std::thread::functions::available_parallelism", "i>", Hook::Cpus),
    row("std::thread::available_parallelism", "i>", Hook::Cpus),
    row("std::process::id", ">i", Hook::ProcessId),
    row("getpid", ">i", Hook::ProcessId),
    // Panics.
    row("std::panicking::panic_with_hook", "iiiii>", Hook::Panic),
    row("std::panicking::rust_panic_with_hook", "iiiii>", Hook::Panic),
    row("__rustc::rust_panic", "ii>", Hook::Throw),
    row("rust_panic", "ii>", Hook::Throw),
    // The allocator. A test's own global allocator sits above these, and sees every call.
    row("malloc", "i>i", Hook::Malloc),
    row("calloc", "ii>i", Hook::Calloc),
    row("realloc", "ii>i", Hook::Realloc),
    row("posix_memalign", "iii>i", Hook::PosixMemalign),
    row("aligned_alloc", "ii>i", Hook::AlignedAlloc),
    row("free", "i>", Hook::Free),
    row("__rustc::__rdl_alloc", "ii>i", Hook::RustAlloc),
    row("__rustc::__rdl_alloc_zeroed", "ii>i", Hook::RustAlloc),
    row("__rustc::__rdl_dealloc", "iii>", Hook::RustDealloc),
    row("__rustc::__rdl_realloc", "iiii>i", Hook::RustRealloc),
    // std's maps. Unoptimised code runs the closure once a map, and has no use for the thread's
    // keys. For optimised code, see `keys.rs`.
    row(THREAD_KEYS, "i>", Hook::HashKeys),
    row("std::hash::random::RandomState::new::{closure}", "ii>", Hook::MapKeys),
    Known {
        beside: Some("std::hash::random::RandomState::new::{closure}"),
        ..row("std::hash::random::RandomState::new::KEYS::__rust_std_internal_init_fn", "i>", Hook::Fixed)
    },
    // foldhash, the hasher of hashbrown from 0.15, seeds from addresses and the clock.
    row("foldhash::seed::gen_per_hasher_seed", ">l", Hook::HashSeed),
    row("foldhash::seed::global::GlobalSeed::init_slow", ">", Hook::Sealed),
    // ahash seeds each hasher from an address, and all of them from the random source. Optimised,
    // the closure that draws has no name of its own.
    row("ahash::random_state::DefaultRandomSource::gen_hasher_seed", "i>i", Hook::HashSeed),
    row("ahash::random_state::get_fixed_seeds::{closure}", "*", Hook::MakesSharedSeed),
    Known {
        beside: Some("ahash::random_state::get_fixed_seeds::{closure}"),
        ..row("ahash::random_state::get_fixed_seeds", ">i", Hook::SharedSeeds)
    },
    Known {
        made_for: Some("ahash::random_state::get_fixed_seeds"),
        ..row("once_cell::race::once_box::OnceBox::init", "*", Hook::MakesSharedSeed)
    },
    // rand's thread generator, before 0.10 and since. Only v0 mangling tells it from a generator with
    // a seed. Without that, or inlined, its seed is the one choice. getrandom and uuid ask the random
    // source each time, and need no row.
    Known { of: Some("OsRng"), ..row("rand_core::block::BlockRng::next_u32", "i>i", Hook::Draw) },
    Known { of: Some("OsRng"), ..row("rand_core::block::BlockRng::next_u64", "i>l", Hook::Draw) },
    Known { of: Some("OsRng"), ..row("rand_core::block::BlockRng::fill_bytes", "iii>", Hook::DrawBytes) },
    Known { of: Some("rngs::thread::"), ..row("rand_core::block::BlockRng::next_word", "i>i", Hook::Draw) },
    Known {
        of: Some("rngs::thread::"),
        ..row("rand_core::block::BlockRng::next_u64_from_u32", "i>l", Hook::Draw)
    },
    Known {
        of: Some("rngs::thread::"),
        ..row("rand_core::block::BlockRng::fill_bytes", "iii>", Hook::DrawBytes)
    },
    // fastrand seeds itself from the clock. Optimised, that is inlined into its thread-local.
    row("fastrand::global_rng::random_seed", "*", Hook::Within(Factor::Random)),
    Known {
        calls: &["std::time::Instant::now", "std::thread::current::current"],
        made_for: Some("fastrand::global_rng::RNG"),
        ..row("std::sys::thread_local::*", "*", Hook::Within(Factor::Random))
    },
    // tokio seeds the fairness of `select!` from a map's keys. Its timers, like chrono, time and
    // jiff, read std's clock, and indexmap uses std's keys: they need no row.
    row("tokio::loom::std::rand::seed", ">l", Hook::Draw),
    // Optimised, that is inlined into these.
    row("tokio::util::rand::RngSeed::new", "*", Hook::Within(Factor::Random)),
    row("tokio::runtime::builder::Builder::new", "*", Hook::Within(Factor::Random)),
    row("tokio::runtime::builder::Builder::new_current_thread", "*", Hook::Within(Factor::Random)),
    // A stack has no guard page, so an overflow would spoil the heap. Linux too rounds a small one up.
    row("pthread_attr_setstacksize", "ii>i", Hook::StackSize),
    // std's threads.
    row("std::thread::lifecycle::spawn_unchecked", "*", Hook::Spawn),
    row("std::thread::Builder::spawn_unchecked_", "*", Hook::Spawn),
    row("std::thread::lifecycle::JoinInner::join", "*", Hook::Join),
    row("std::thread::JoinInner::join", "*", Hook::Join),
    row("std::thread::thread::Thread::id", "i>l", Hook::ThreadId),
    row("std::thread::Thread::id", "i>l", Hook::ThreadId),
    row("std::thread::thread::Thread::name", "ii>", Hook::ThreadName),
    row("std::thread::Thread::name", "ii>", Hook::ThreadName),
    row("std::sys::backtrace::__rust_begin_short_backtrace", "*", Hook::ThreadBody),
    // What WASI lacks. These give an error, which a test may well survive.
    row("__pthread_create", "*", Hook::Needs(Capability::Thread)),
    row("pthread_create", "*", Hook::Needs(Capability::Thread)),
    row("std::env::join_paths", "*", Hook::Needs(Capability::Other)),
    row("std::process::Command::spawn", "*", Hook::Needs(Capability::Process)),
    row("std::process::Command::output", "*", Hook::Needs(Capability::Process)),
    row("std::process::Command::status", "*", Hook::Needs(Capability::Process)),
    row("std::net::tcp::TcpListener::bind", "*", Hook::Needs(Capability::Socket)),
    row("std::net::tcp::TcpStream::connect", "*", Hook::Needs(Capability::Socket)),
    row("std::net::tcp::TcpStream::connect_timeout", "*", Hook::Needs(Capability::Socket)),
    row("std::net::udp::UdpSocket::bind", "*", Hook::Needs(Capability::Socket)),
];
