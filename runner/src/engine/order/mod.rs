//! Finds the tests that could disturb each other.

pub mod pairing;
