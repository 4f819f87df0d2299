//! Finds the tests that could disturb each other.

pub mod pairing;
pub mod whole_suite;
