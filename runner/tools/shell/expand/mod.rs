//! From words to the fields that a command is given.

mod arithmetic;
pub mod fields;
mod files;
mod words;
