//! Turns typed findings into the stable types of a report. This is the one place where they become words.

mod advice;
mod audit;
mod calls;
mod diff;
pub mod exploration;
mod frame;
mod run_diff;
mod sites;
pub mod standalone;
mod test;
mod timeline;

pub use calls::system_calls;
pub use test::{Described, Naming, run, symptom, trace};
