//! The work of each subcommand. A task takes typed options, and returns a report.

pub mod audit;
mod by_module;
pub mod check;
pub mod confirm;
pub mod explore;
pub mod record;
pub mod reduce;
pub mod replay;
mod revisit;
pub mod run;
pub mod runner;
