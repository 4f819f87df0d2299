//! Threads, and what they synchronise with.

mod futexes;
mod keys;
mod lifecycle;
mod locks;
