//! The model: factors, choices, deviations, worlds and tokens. Plain data, with no I/O.
//!
//! Each layer uses only those before it:
//!
//! 1. `factor` lists the factors, and `choice` says what a question is.
//! 2. `answers` has each factor's questions and deviating answers.
//! 3. `deviation` builds worlds from answers, and `oracle` answers the choices of one run from a world.
//! 4. `factors` has the functions by which the sandbox asks the oracle, and each factor's `Rules`.
//! 5. The sampler draws whole worlds by those rules.
//!
//! A new factor is a line in `factor.rs`, a file in `answers/` and a file in `factors/`.

// Only ndwasm uses this crate, so a public item has a comment only where its name does not say enough.
#![allow(missing_docs)]

mod answers;
mod choice;
mod deviation;
mod factor;
pub mod factors;
mod oracle;
mod sampling;
mod scope;
mod strategies;
mod stream;
#[cfg(test)]
mod testing;
pub mod token;
mod triple;
pub mod units;

pub use answers::any::Answer;
pub use answers::moment::Moment;
pub use answers::patience::Patience;
pub use choice::{Choice, Extent, Question, Span};
pub use deviation::{Deviation, World};
pub use factor::{Factor, FactorSet};
pub use oracle::profile::Profile;
pub use oracle::{Asked, OF_ALL_WORLDS, Oracle, Requester, Trace};
pub use sampling::input::SamplerInput;
pub use sampling::rules::Scale;
pub use sampling::sampler::Sampler;
pub use scope::Scope;
pub use strategies::{HeadStarts, Leads, SharedAddresses};
pub use stream::scramble;
pub use triple::Triple;
