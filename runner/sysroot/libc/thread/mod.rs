//! POSIX threads, and what they synchronise with.

pub mod attributes;
mod barrier;
mod condition;
pub mod destructors;
mod futex;
pub mod identity;
pub mod keys;
mod lifecycle;
mod mutex;
mod once;
mod rwlock;
mod semaphore;
pub mod state;
