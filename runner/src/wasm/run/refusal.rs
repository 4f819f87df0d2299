//! What the sandbox could not give a guest.

use ndwasm_kernel::Capability;

/// A run that fails after one of these may fail only for that. Each message is the reason for `unsupported`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Capability(Capability),
    #[error("it calls the import `{0}`, which is not part of WASI")]
    Import(String),
    #[error(
        "it calls `{0}`, which is neither in ndwasm's libc nor in a library that was built for WebAssembly"
    )]
    Function(String),
    /// The reason names the package that the function belongs to.
    #[error("it calls `{name}`, which is missing: {reason}")]
    LostFunction { name: String, reason: String },
    /// A trap does not say which address was wrong, so this names the module's first missing variables.
    #[error("it faults, as it does if it uses the missing variable {names}: {reason}")]
    LostData { names: String, reason: String },
    #[error(
        "it calls `{0}` through a declaration with other types than the function has, which WebAssembly does not allow"
    )]
    Signature(String),
    #[error(
        "it calls a function through a pointer with other types than the function has, which WebAssembly does not allow"
    )]
    PointerSignature,
    #[error("it catches a panic, which needs unwinding; pass `--unwind`")]
    CaughtPanic,
    /// Without unwinding a panic stops its thread, which keeps what it holds.
    #[error("a thread that it spawns panics, maybe on purpose, which needs unwinding; pass `--unwind`")]
    ThreadPanic,
    #[error("it should panic, and in this build a silent panic cannot be told from an abort")]
    SilentPanic,
    #[error("libtest skips it on WASI, and its descriptor is not recognised")]
    SkippedByLibtest,
    #[error("it starts `{name}`, which {reason}")]
    Companion { name: String, reason: String },
    #[error("its binary exits without running it")]
    NotRun,
    #[error(
        "it exits with code 0 before it has finished; under `cargo test` that also skips the rest of its binary's tests"
    )]
    EarlyExit,
    #[error("its `ndwasm-guest` is newer than this ndwasm; update ndwasm")]
    NewerSdk,
    /// With the sentence that names the file.
    #[error("{0}")]
    Unrecorded(String),
    #[error(
        "it traps at some addresses only, although the package has no unsafe code; the fault is in a dependency, or in ndwasm"
    )]
    SuspectTrap,
    #[error("the other test of this world did not get through")]
    OtherTest,
    /// With the first error of a doctest.
    #[error("it does not build for WebAssembly: {0}")]
    Unbuilt(String),
    #[error(
        "it is marked `compile_fail` and compiles, but may rely on an error that only the host's linker gives"
    )]
    LinkError,
}
