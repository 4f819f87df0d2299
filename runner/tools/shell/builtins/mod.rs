//! The commands that the shell carries out itself.

mod control;
mod directory;
mod getopts;
mod processes;
mod read;
mod table;
mod variables;

pub use table::{regular, special};
