//! Lets runs with threads use the same pages again.
//!
//! wasmtime pools neither shared memories nor, beside them, stacks and heaps for exceptions. Mapping those afresh took
//! 40% of a small run, and made the workers wait for each other. So the engine for threads gets them from here, and they
//! are ordinary memories of wasmtime's in another engine.

pub mod image;
pub mod memories;
mod region;
pub mod stacks;
