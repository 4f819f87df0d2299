//! The model: factors, choices, deviations, worlds and tokens. Plain data, with no I/O.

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
pub mod token;
pub mod units;

pub use choice::{Choice, Extent, Question, Span};
pub use deviation::{Deviation, World};
pub use factor::{Answer, Factor, FactorSet, Scale};
pub use moment::Moment;
pub use oracle::{Asked, Oracle, Trace, Voice};
pub use profile::Profile;
pub use sampler::Sampler;
pub use scope::{Ground, Scope};
pub use strategies::Sharing;
pub use stream::scramble;
