//! End-to-end tests that need more than Rust: bash, git, Go, clang, Chromium, nextest or check-jsonschema.
//!
//! `.ci/run` installs those, and runs `cargo test --test tools`. A test fails if its program is missing.

// These are public so that the helpers which only `e2e` calls are not dead code here. `e2e` calls them all.
#[path = "../support/driver.rs"]
pub mod driver;
#[path = "../support/fixtures.rs"]
pub mod fixtures;

mod bash;
mod c;
mod go;
mod nextest;
mod page;
mod schema;
mod since;
