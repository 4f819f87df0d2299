//! Passes for a program's input, which know about lines, words and brackets.

pub mod brackets;
pub mod lines;
pub mod names;
pub mod tokens;
