//! Decides whether a test is flaky, and why. It samples worlds, and reduces one that disagrees.

mod attribute;
pub mod audit;
mod bug;
mod check;
mod company;
mod explain;
pub mod explore;
mod finding;
mod input;
#[cfg(test)]
mod invariants;
mod parting;
mod pursuit;
mod race;
mod recorded;
mod shrink;
mod sides;
mod signature;
mod stability;
#[cfg(test)]
mod stored_digests;
mod study;
mod subject;
mod survey;
mod verdict;

pub use attribute::attribute;
pub use bug::Symptom;
pub use check::{check, check_part, some_world_passes};
pub use company::{Alone, company};
pub use finding::{Cause, Effect, Finding, Incident, Rate, Sensitivity, Side, Site, Turn};
pub use input::{Goal, reduce_input};
pub use pursuit::News;
pub use recorded::{explain_world, without_needless};
pub use stability::stability;
pub use study::Plan;
pub use subject::{Sandboxed, Subject, Timed, own_frame};
pub use survey::Stride;
pub use verdict::{Ending, Facts, Verdict};
