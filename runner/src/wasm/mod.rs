//! Everything that knows WebAssembly: reading a module, instrumenting it, and running it in wasmtime.

pub mod abi;
pub mod exec;
pub mod graph;
pub mod guest;
pub mod inputs;
pub mod instrument;
pub mod kernel;
pub mod module;
pub mod program;
pub mod run;
pub mod runtimes;
pub mod sandbox;
pub mod secrets;
pub mod test;

#[cfg(any(test, fuzzing))]
pub use abi::wasi::calls::Call;
#[cfg(any(test, fuzzing))]
pub use abi::wasi::calls::Player;
pub use exec::cache::{Cache, is_digest};
pub use exec::engine::{EngineError, Engines};
#[cfg(any(test, fuzzing))]
pub use exec::state::Machine;
pub use guest::Guest;
pub use inputs::{Inputs, Mount, Package};
#[cfg(any(test, fuzzing))]
pub use instrument::equivalence;
pub use kernel::console::Stream;
pub use kernel::fs::base::MountError;
pub use kernel::fs::snapshot::{Bytes, Snapshot};
pub use kernel::interrupt;
pub use kernel::limits::{Limit, Limits};
pub use kernel::time::real;
pub use kernel::trace::access_log::{Access, AccessKind, Actor};
pub use kernel::trace::access_set::AccessSet;
pub use kernel::trace::coverage::BlockCoverage;
pub use module::error::LoadError;
pub use module::names::path as function_path;
pub use module::ownership::Ownership;
pub use module::symbols::{CodeAddress, Frame, Place};
pub use program::Program;
pub use run::compare::{CheckpointId, Compare, Difference, Part, Position, Qualifier};
pub use run::refusal::Refusal;
pub use run::result::{Failure, HostError, Outcome, Recorders, Run, Traced};
pub use runtimes::rust::descriptors::ShouldPanic;
pub use runtimes::rust::libtest_args::LibtestArgs;
pub use runtimes::sdk::markers::Remark;
pub use runtimes::sdk::values::{Digest, HarnessRun, Observed, TakenStep, Values};
pub use sandbox::Sandbox;
pub use secrets::Secrets;
pub use test::{Entry, ListingError, Test};
