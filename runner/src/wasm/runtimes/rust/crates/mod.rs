//! Hooks for published crates that make choices of their own.

pub mod libraries;
pub mod test_libraries;
pub mod tokio;
