//! Reduction of a case whose bug shows only by chance.

pub mod likely;
pub mod probability;
pub mod share;
mod threshold;
