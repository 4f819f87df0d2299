//! The calls that make and control the objects of `fd/channels/`.

pub mod epoll;
mod inotify;
mod pipes;
pub mod splice;
mod wakers;
