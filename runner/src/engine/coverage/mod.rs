//! What the code that a test runs says about it.

pub mod stability;
