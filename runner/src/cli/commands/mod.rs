//! One file for each subcommand. Each declares its options, calls the engine, and prints.

pub mod audit;
pub mod check;
pub mod clean;
pub mod explore;
pub mod forward;
pub mod merge;
pub mod record;
pub mod reduce;
pub mod replay;
pub mod run;
pub mod runner;
