//! The calls that wait for descriptors, and those for pipes and the other objects that exist to be waited for.

pub mod create;
pub mod epoll;
mod events;
pub mod inotify;
pub mod poll;
pub mod select;
pub mod timers;
