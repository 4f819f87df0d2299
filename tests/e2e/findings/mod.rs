//! Verdicts and their causes, factor by factor.

pub mod blame;
mod checked;
mod corpus;
mod coverage;
mod data_races;
pub mod earned;
mod hangs;
mod order;
mod tasks;
mod threads;
mod triage;
mod verdicts;
