//! The groups of options that several subcommands share.

pub mod cargo;
pub mod choices;
pub mod ci;
pub mod publish;
pub mod report;
pub mod run;
pub mod worlds;
