//! What the code that a test runs says about it.

pub mod changes;
pub mod measure;
mod stability;
