//! From an instrumented module to native code: wasmtime's engines, and the cache.

pub mod cache;
pub mod cached;
pub mod code;
pub mod engine;
