//! Carries out commands.

mod children;
mod compound;
mod pipelines;
mod position;
mod programs;
mod redirections;
mod simple;
pub mod subshell;
pub mod traps;

pub use position::Position;
