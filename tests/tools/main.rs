//! End-to-end tests that need more than Rust: bash, git, Go, clang, Chromium, nextest or check-jsonschema.
//!
//! `.ci/run` installs those, and runs `cargo test --test tools`. A test fails if its program is missing.

#[expect(dead_code, reason = "only `e2e` calls all of it")]
#[path = "../support/driver.rs"]
mod driver;
#[path = "../support/fixtures.rs"]
mod fixtures;

mod bash;
mod c;
mod c_in_packages;
mod go;
mod nextest;
mod page;
mod schema;
mod since;
