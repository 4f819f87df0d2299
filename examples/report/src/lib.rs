//! The parts of a build report, which must be the same on every machine.

pub mod fixed;
pub mod refused_by_audit;
pub mod refused_by_types;
