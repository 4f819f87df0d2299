//! The file calls. On the real side they are made in a temporary directory.

mod calls;
mod compare;
mod player;
