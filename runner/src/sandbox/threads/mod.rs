//! Threads: one store and one fiber each, all on the calling thread, and one of them running.

mod calls;
mod executor;
mod scheduler;

pub use calls::link;
pub use executor::{Threaded, hand_over};
pub use scheduler::Scheduler;
