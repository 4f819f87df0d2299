//! Tests of sampling as a whole.

pub mod invariants;
pub mod stored_digests;
