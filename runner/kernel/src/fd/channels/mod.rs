//! The objects that can make a caller wait, but for sockets.

pub(crate) mod counter;
pub mod epoll;
pub(crate) mod inotify;
pub(crate) mod pipe_end;
pub(crate) mod pipes;
pub(crate) mod process;
pub mod timer;
