//! The model: factors, choices, deviations, worlds and tokens. Plain data, with no I/O.

// Only ndwasm uses this crate, so a public item has a comment only where its name does not say enough.
#![allow(missing_docs)]

mod ambient;
mod choice;
mod deviation;
mod factor;
pub mod factors;
mod lookup;
mod moment;
mod oracle;
mod profile;
mod sampler;
mod scope;
mod strategies;
mod stream;
#[cfg(test)]
mod testing;
pub mod token;
pub mod units;

pub use choice::{Choice, Extent, Question, Span};
pub use deviation::{Deviation, World};
pub use factor::{Answer, Factor, FactorSet, Scale};
pub use moment::Moment;
pub use oracle::{Asked, Oracle, Requester, Trace};
pub use profile::Profile;
pub use sampler::Sampler;
pub use scope::{SamplerInput, Scope};
pub use strategies::SharedAddresses;
pub use stream::scramble;
