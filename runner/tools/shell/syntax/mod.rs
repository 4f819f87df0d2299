//! From a script's text to its commands. A syntax error is refused, since it may be syntax that is not implemented.

pub mod commands;
mod documents;
pub mod input;
mod parser;
pub mod tree;
mod words;
