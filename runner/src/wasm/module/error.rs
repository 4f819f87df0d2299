//! Why a file cannot be a guest.

use std::io;
use std::path::PathBuf;

/// A file that cannot be a guest.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct LoadError {
    pub path: PathBuf,
    pub problem: Problem,
}

/// What is wrong with a file. Each message ends with the next step.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(
        "cannot read the file: {0}\nhelp: check the path, or leave it out to use the Cargo package in this directory; `--filter` selects tests by name"
    )]
    Unreadable(#[from] io::Error),
    #[error(
        "this is a directory\nhelp: name a .wasm file, or pass `--manifest-path` with a package's Cargo.toml"
    )]
    Directory,
    #[error("the file is larger than the 1 GiB that a module may be\nhelp: check that it is the right file")]
    TooLarge,
    #[error("the file is empty\nhelp: build it again, with `--target wasm32-wasip1`")]
    Empty,
    #[error("the module is truncated\nhelp: build or copy it again")]
    Truncated,
    #[error("this is a native executable, not WebAssembly\nhelp: build it with `--target wasm32-wasip1`")]
    Native,
    #[error(
        "this is not WebAssembly\nhelp: name a .wasm file built with `--target wasm32-wasip1`, or a .wat file"
    )]
    NotWasm,
    #[error(
        "this is a component, and ndwasm runs core modules\nhelp: build it with `--target wasm32-wasip1`"
    )]
    Component,
    #[error("this is not valid WebAssembly text: {0}\nhelp: correct the text at that place")]
    BadText(String),
    #[error(
        "this is not a valid WebAssembly module: {0}\nhelp: build it again, with `--target wasm32-wasip1`"
    )]
    Invalid(String),
    #[error(
        "this is a library, not a command or test binary: it exports no `_start`\nhelp: build its tests with `cargo test --no-run --target wasm32-wasip1`"
    )]
    Library,
    #[error(
        "the module has no `memory` export, which WASI calls need\nhelp: export its one 32-bit memory under that name"
    )]
    NoMemory,
    #[error(
        "the module imports {0}, and no table or global can be provided\nhelp: build it with `--target wasm32-wasip1`"
    )]
    Imports(String),
    #[error(
        "the engine cannot load the module: {0}\nhelp: build it with `--target wasm32-wasip1` and default target features"
    )]
    Refused(String),
}

impl From<wasmparser::BinaryReaderError> for Problem {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        if error.message().starts_with("unexpected end") {
            Problem::Truncated
        } else {
            Problem::Invalid(error.to_string())
        }
    }
}

impl From<wasm_encoder::reencode::Error> for Problem {
    fn from(error: wasm_encoder::reencode::Error) -> Self {
        match error {
            wasm_encoder::reencode::Error::ParseError(error) => error.into(),
            other => Problem::Invalid(other.to_string()),
        }
    }
}
