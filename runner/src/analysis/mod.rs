//! Decides whether a test is flaky, and why. It samples worlds, and reduces one that disagrees.

mod attribute;
mod check;
mod company;
mod explain;
mod finding;
#[cfg(test)]
mod invariants;
mod race;
mod shrink;
mod study;
mod subject;
mod survey;

pub use attribute::attribute;
pub use check::check;
pub use company::{Alone, company};
pub use finding::{Cause, Effect, Finding, Incident, Rate, Sensitivity, Site, Turn, Verdict};
pub use study::Plan;
pub use subject::{Sandboxed, Subject, own_frame};
