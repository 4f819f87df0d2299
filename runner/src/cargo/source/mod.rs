//! What can be learnt about tests from their source code alone.

pub mod native_only;
pub mod scan;
