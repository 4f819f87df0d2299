//! Options, configuration, and what a call shows and writes.

mod bad_input;
mod book;
mod commands;
mod config;
mod outputs;
mod progress;
mod reports;
mod shards;
mod terminal;
