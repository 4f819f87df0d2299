//! C's strings, characters and messages.

mod characters;
pub mod format;
mod messages;
mod numbers;
pub mod strings;
