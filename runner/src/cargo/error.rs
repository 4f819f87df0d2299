//! The ways in which building a package can fail.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum CargoError {
    #[error("cannot run `{0}`: {1}\nhelp: install Rust through rustup, or name a .wasm file")]
    Missing(&'static str, #[source] io::Error),
    #[error(
        "cannot read the Cargo package: {0}\nhelp: run this in a package's directory, pass `--manifest-path`, or name a .wasm file"
    )]
    Package(String),
    #[error(
        "{0} is not installed, and rustup could not add it\nhelp: run `rustup {1}`, or install it as you installed Rust"
    )]
    Toolchain(String, String),
    #[error("{0} is not installed, and `--offline` forbids adding it\nhelp: run `rustup {1}`")]
    Offline(String, String),
    #[error("{0}\nhelp: mend that, or pass `--target wasm32-wasip1-threads`")]
    Sysroot(String),
    #[error(
        "cannot write the sysroot: {0}\nhelp: point `NDWASM_CACHE_DIR` at a directory that can be written and has room"
    )]
    Cache(#[source] io::Error),
    #[error("ndwasm cannot run tests for that target\nhelp: {0}")]
    Target(String),
    #[error("cannot set up the build in {}: {cause}\nhelp: point `CARGO_TARGET_DIR` at a directory that can be written", path.display())]
    Directory { path: PathBuf, cause: io::Error },
    #[error(
        "Cargo could not build the tests: {0}\nhelp: check that `cargo test` works with the same options"
    )]
    Cargo(String),
    #[error(
        "{0}, which says nothing about your code\nhelp: run this again; if memory ran out, set `CARGO_BUILD_JOBS=1`"
    )]
    Killed(String),
    #[error(
        "no test target builds for WebAssembly:\n{0}\nhelp: mend that, or put what cannot build behind `cfg(not(any(target_arch = \"wasm32\", target_arch = \"wasm64\")))`"
    )]
    NothingBuilt(String),
}
