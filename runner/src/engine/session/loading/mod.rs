//! From settings and files to tests that are ready to run.

pub mod cases;
pub mod inputs;
pub mod modules;
pub mod naming;
mod other_tests;
pub mod plan;
pub mod request;
