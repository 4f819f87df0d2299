//! Puts Linux's system calls into words, much as strace does.

mod arguments;
pub mod call;
mod names;
mod signatures;
