//! The guest SDK.

pub mod markers;
pub mod values;
