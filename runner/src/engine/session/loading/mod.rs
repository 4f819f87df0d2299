//! From settings and files to tests that are ready to run.

pub mod cases;
mod costs;
pub mod inputs;
pub mod modules;
pub mod naming;
pub mod other_tests;
pub mod pace;
pub mod plan;
pub mod request;
pub mod slow_tests;
