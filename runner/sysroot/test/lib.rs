//! The `test` crate that a package sees on the Linux target. It is libtest, but for the function that `main` calls.
//!
//! When the host names a test, that one is run without libtest. So a run costs the same in a binary of any size, and
//! libtest makes no choice. The host's side is `src/wasm/runtimes/rust/libtest/facade.rs`.

#![feature(test)]

extern crate test as libtest;

mod describe;
mod host;
mod protocol;
mod run;

// Each name is listed. A Rust whose `main` calls another function then gives a compile error, and does not bypass ours.
pub use libtest::{
    Bencher, ColorConfig, DynBenchFn, DynTestFn, DynTestName, Options, OutputFormat, RunIgnored, ShouldPanic,
    StaticBenchFn, StaticTestFn, StaticTestName, TestDesc, TestDescAndFn, TestFn, TestName, TestOpts,
    TestType, assert_test_result, bench, black_box, run_tests_console, stats, test, test_main,
};

/// What the `main` of a test binary calls.
pub fn test_main_static(tests: &[&TestDescAndFn]) {
    match host::own_test() {
        Some(index) => run::run(tests, tests[index]),
        None if std::env::args_os().nth(1).is_some_and(|it| it == protocol::DESCRIBE) => {
            describe::print(tests)
        }
        None => libtest::test_main_static(tests),
    }
}
