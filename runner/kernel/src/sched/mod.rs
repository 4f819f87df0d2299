//! Threads, and which of them runs. Only one does at any time.
//!
//! The [`run_queue`] knows which threads can run and why the others cannot. A [`policy`] prefers some to others, and
//! [`time_slice`] sees to it that none starves. The [`scheduler`] puts these together with the world's deviations.

mod counters;
pub mod hang;
pub mod hurry;
pub mod overtake;
pub mod pct;
pub mod policy;
pub mod pos;
pub mod run_queue;
pub mod scheduler;
pub mod thread;
pub mod time_slice;
pub mod wait;
