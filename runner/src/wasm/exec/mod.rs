//! Compiles and runs an instrumented module: engines, the code cache, stores, threads and limits.

pub mod abort;
pub mod added_calls;
pub mod cache;
pub mod code;
pub mod compile;
pub mod conclude;
pub mod engine;
pub mod guest_info;
pub mod host_call;
pub mod host_function;
pub mod imports;
pub mod instance;
pub mod limiter;
pub mod memory;
pub mod multi_threaded;
pub mod single_threaded;
pub mod state;
pub mod store;
pub mod timer;
