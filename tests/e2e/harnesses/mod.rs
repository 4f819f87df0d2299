//! What the SDK adds, and the subcommands that search or reduce.

mod audit;
mod explore;
mod reduce;
mod steps;
