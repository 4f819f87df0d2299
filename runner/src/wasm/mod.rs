//! Everything that knows WebAssembly: reading a module, instrumenting it, and running it in wasmtime on the kernel.
//!
//! A [`Guest`] is a compiled module, a [`Program`] is that with its imports linked, and a [`Sandbox`] is that with its
//! inputs. `Sandbox::run` makes one run. The rest of ndwasm uses only the names below.

mod abi;
mod companion;
mod dependencies;
#[cfg(any(test, fuzzing))]
pub mod equivalence;
mod exec;
pub mod graph;
mod guest;
mod inputs;
mod instrument;
mod module;
mod program;
mod run;
mod runtime;
mod runtimes;
mod sandbox;
mod secrets;
mod test;
mod type_map;

#[cfg(any(test, fuzzing))]
pub use abi::linux::by_hand::LinuxPlayer;
pub use abi::linux::protocol as linux_protocol;
pub use companion::{Companion, Installed, Unavailable};
pub use dependencies::Dependencies;
pub use exec::compile::cache::{Cache, is_digest};
pub use exec::compile::engine::{EngineError, Engines};
pub use guest::Guest;
pub use inputs::{Inputs, Package};
pub use module::error::LoadError;
pub use module::features::SystemInterface;
pub use module::missing::{Missing, undefined_functions};
pub use module::source::names::path as function_path;
pub use module::source::ownership::Ownership;
pub use module::source::symbols::{Frame, Place};
pub use ndwasm_kernel::console::Stream;
pub use ndwasm_kernel::fs::base::{Mount, MountError};
pub use ndwasm_kernel::fs::snapshot::{Bytes, Snapshot};
pub use ndwasm_kernel::trace::access_log::Access;
pub use ndwasm_kernel::trace::access_set::AccessSet;
pub use ndwasm_kernel::trace::choice_log::Traced;
pub use ndwasm_kernel::trace::coverage::BlockCoverage;
pub use ndwasm_kernel::trace::event::{
    AccessKind, AccessResult, Call as LoggedCall, CallStage, CodeAddress, Piece, Resource,
};
pub use ndwasm_kernel::trace::thread_info::ThreadInfo;
pub use ndwasm_kernel::{HostError, Limit, Limits, interrupt, real};
pub use program::Program;
pub use run::compare::{CheckpointId, Compare, Difference, Part, Position, Qualifier};
pub use run::observed::{Digest, HarnessRun, Observed, TakenStep, Values};
pub use run::outcome::{Failure, Outcome};
pub use run::refusal::Refusal;
pub use run::result::{Await, Awaiter, Recorders, Run};
pub use runtime::{Listing, ListingSetup, SiteWords};
pub use runtimes::rust::crates::executors;
pub use runtimes::rust::doctest::{DOCTEST_ENTRY, OWN_DOCTEST};
pub use runtimes::rust::libtest::args::LibtestArgs;
pub use runtimes::rust::mimic::listing::trials;
pub use runtimes::sdk::markers::Remark;
pub use runtimes::{project_files, source_endings};
pub use sandbox::Sandbox;
pub use secrets::Secrets;
pub use test::{Entry, ListingError, ShouldPanic, Test};
#[cfg(any(test, fuzzing))]
pub use {abi::wasi::Wasi, abi::wasi::calls::Call, abi::wasi::calls::Player, exec::state::RunState};
