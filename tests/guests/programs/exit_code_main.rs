//! A test binary as later releases of Rust make it, with a `main` that returns an `ExitCode`.

#![feature(test)]

extern crate test;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_SPOILED: AtomicBool = AtomicBool::new(false);

const fn described(name: &'static str, body: fn() -> Result<(), String>) -> test::TestDescAndFn {
    let desc = test::TestDesc {
        name: test::StaticTestName(name),
        ignore: false,
        ignore_message: None,
        source_file: "exit_code_main.rs",
        start_line: 1,
        start_col: 1,
        end_line: 1,
        end_col: 1,
        should_panic: test::ShouldPanic::No,
        compile_fail: false,
        no_run: false,
        test_type: test::TestType::Unknown,
    };
    test::TestDescAndFn { desc, testfn: test::StaticTestFn(body) }
}

const SPOILS: test::TestDescAndFn = described("spoils", || {
    IS_SPOILED.store(true, SeqCst);
    Ok(())
});
const SUFFERS: test::TestDescAndFn = described("suffers", || {
    // The thread has a name only if std's own start-up has run.
    assert!(std::thread::current().name().is_some() && !IS_SPOILED.load(SeqCst));
    Ok(())
});

const TESTS: &[&test::TestDescAndFn] = &[&SPOILS, &SUFFERS];

#[inline(never)]
fn run_all(tests: &[&test::TestDescAndFn]) -> ExitCode {
    test::test_main_static(tests);
    ExitCode::SUCCESS
}

fn main() -> ExitCode {
    run_all(TESTS)
}
