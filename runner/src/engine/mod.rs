//! Decides whether a test is flaky, and why. It samples worlds, and reduces one that disagrees.

pub mod audit;
pub mod clean;
pub mod coverage;
pub mod describe;
mod explain;
pub mod explore;
mod finding;
mod input;
mod order;
mod sample;
pub mod session;

pub use explain::recorded::{explain_world, without_needless};
pub use finding::{Cause, ComparedRun, Effect, Finding, Incident, Rate, Sensitivity, Site, ThreadEvent};
pub use input::bug::Symptom;
pub use input::reduction::{Goal, reduce_input};
pub use input::same_bug::Progress;
pub use order::pairing::{TestAccesses, pair_tests};
pub use order::whole_suite::{Suspects, find_suspects};
pub use sample::attribute::attribute;
pub use sample::base::{needed_by, with_base};
pub use sample::blocked::blocked;
pub use sample::check::{Paused, TurnResult, check_in_turns, some_world_passes};
pub use sample::context::Plan;
pub use sample::sampling::LEAST_WORLDS;
pub use sample::sampling::progress::{Covered, Stride};
pub use sample::subject::{
    Sandboxed, Subject, TimedRun, callee, enclosing_function, own_frame, telling_frame,
};
pub use sample::verdict::{Ending, Facts, Verdict};
