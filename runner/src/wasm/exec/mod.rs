//! The executor: compiles an instrumented module, runs it in wasmtime, and says how the run ended.

pub mod compile;
pub mod conclude;
pub mod host;
pub mod instance;
pub mod limiter;
pub mod multi_threaded;
pub mod reuse;
pub mod single_threaded;
pub mod state;
pub mod store;
pub mod tasks;
pub mod timer;
pub mod turns;
pub mod watching;
