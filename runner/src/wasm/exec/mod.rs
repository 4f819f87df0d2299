//! Compiles and runs an instrumented module: engines, the code cache, stores, threads and limits.

pub mod cache;
pub mod code;
pub mod conclude;
pub mod engine;
pub mod imports;
pub mod instance;
pub mod limiter;
pub mod multi_threaded;
pub mod single_threaded;
pub mod state;
pub mod store;
pub mod thread_calls;
pub mod timer;
