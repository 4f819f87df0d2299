//! End-to-end tests of the binaries. Most are a guest, and the report that it must get.
//!
//! They need only Rust and a POSIX shell. A test that needs any other program belongs in `tests/tools`.

#[path = "../support/driver.rs"]
mod driver;
#[path = "../support/fixtures.rs"]
mod fixtures;

mod audit;
mod bad_input;
mod blame;
mod book;
mod channels;
mod checked;
mod children;
#[cfg(unix)]
mod clean;
mod commands;
mod config;
mod corpus;
mod coverage;
mod data_races;
mod dependencies;
mod doctests;
mod earned;
mod explore;
#[cfg(target_os = "linux")]
mod faults;
mod frameworks;
mod hangs;
mod identity;
mod linux;
mod linux_runs;
#[cfg(target_os = "linux")]
mod losses;
mod network;
mod order;
mod outputs;
mod packages;
mod progress;
mod record;
mod reduce;
mod regressions;
mod replay;
mod reports;
mod runner;
mod shards;
mod shell;
mod steps;
mod stored_results;
#[cfg(unix)]
mod sysroot;
mod targets;
mod terminal;
mod threads;
mod triage;
mod trials;
mod unruly;
mod verdicts;
