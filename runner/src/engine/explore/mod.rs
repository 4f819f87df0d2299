//! `explore`: generates sequences of a harness's actions, checks each in several worlds, and reduces
//! what it finds.
//!
//! Sequence k follows from the seed, k and what the sequences before it found. So the result is the
//! same at any job count.

mod blame;
mod discovery;
mod explorer;
mod idempotence;
mod investigate;
mod search;
mod sequence;
mod steps;
mod suite;

pub use discovery::{Discovered, Discovery, Exploration, Stopped};
pub use explorer::{ExploreOptions, Explorer, describe};
pub use suite::Regression;
