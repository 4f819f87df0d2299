//! The calls about processes: their ids, their start and their end.

pub mod children;
mod exit;
mod handles;
mod ids;
mod machine;
mod programs;
pub mod spawn;
pub mod wasi_child;
