//! Hooks for published crates that make choices of their own, or run futures.

pub mod executors;
pub mod libraries;
pub mod test_libraries;
pub mod tokio;
