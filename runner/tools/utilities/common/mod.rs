//! What the tools share.

pub mod inputs;
pub mod options;
pub mod quoting;
