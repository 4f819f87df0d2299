//! End-to-end tests of the binaries. Most are a guest, and the report that it must get.

mod audit;
mod bad_input;
mod blame;
mod book;
mod c;
mod checked;
mod commands;
mod config;
mod corpus;
mod coverage;
mod dependencies;
mod driver;
mod earned;
mod explore;
#[cfg(target_os = "linux")]
mod faults;
mod go;
mod identity;
mod manner;
mod order;
mod outputs;
mod packages;
mod page;
mod record;
mod reduce;
mod regressions;
mod replay;
mod reports;
mod runner;
mod shards;
mod steps;
mod threads;
mod unruly;
mod verdicts;
