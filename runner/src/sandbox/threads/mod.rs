//! Threads: one store and one fiber each, all on the calling thread, and one of them running.

mod arena;
mod calls;
mod executor;
mod instances;
mod scheduler;

pub use arena::Fit;
pub use calls::link;
pub use executor::{Threaded, hand_over};
pub use scheduler::Scheduler;
