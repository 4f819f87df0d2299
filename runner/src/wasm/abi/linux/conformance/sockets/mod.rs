//! Sockets, pipes, eventfd and epoll. On the real side each sequence has a network namespace of its own, with only loopback.

mod calls;
mod compare;
mod player;
