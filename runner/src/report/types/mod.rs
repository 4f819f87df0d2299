//! The types of the JSON. Their doc comments are also the descriptions in its schema.

pub mod audit;
pub mod cause;
pub mod coverage;
pub mod exploration;
pub mod frame;
pub mod identity;
pub mod likelihood;
pub mod reduction;
pub mod run_diff;
pub mod shard;
pub mod single;
pub mod suite;
pub mod verdict;
