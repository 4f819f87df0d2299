//! Gives each selected test its analysis, on all workers, in the order that brings answers soonest.
//!
//! Every test has its first few worlds before any has the rest, the quickest first. Slow tests come last. The order
//! decides only when a result is known, and never what it is.

mod forecast;
mod queue;
mod result;
mod turns;

pub use result::{Examined, report_of};
pub use turns::examine;
