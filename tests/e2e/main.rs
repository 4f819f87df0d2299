//! End-to-end tests of the binaries. Most are a guest, and the report that it must get.

mod bad_input;
mod blame;
mod commands;
mod corpus;
mod driver;
mod packages;
mod replay;
mod unruly;
mod verdicts;
