//! What ndwasm knows about each language runtime. Each has one directory, with both sides of its hooks and all that it
//! knows about layouts, and one line in `recognize.rs`.
//!
//! System calls alone hide too much: libc reads the environment once, and Rust's std draws hash keys once a thread. A
//! hook makes each such use a choice of its own, with a source line of its own.

mod definition;
pub mod go;
pub mod libc;
mod recognize;
pub mod rust;
pub mod sdk;

#[cfg(any(test, fuzzing))]
pub use recognize::HOOKS;
pub use recognize::{Analysis, analyze, project_files, source_endings};
