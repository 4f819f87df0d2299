//! The guest SDK: observed values, harnesses, and the marks that its macros leave for `audit`.

mod definition;
pub mod markers;
mod value_log;

pub use definition::DEFINITION;
