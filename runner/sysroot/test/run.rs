//! Runs one test, and with it the other tests that the world names.
//!
//! As under libtest, each has a thread with its own name, id and thread-locals. Only a test that runs beside another
//! needs a real one. For any other, libc runs the thread to its end at once, and the run stays on the fast path.

use crate::host;
use crate::protocol::{end, other};
use libtest::{Bencher, ShouldPanic, TestDescAndFn, TestFn};
use std::thread::{self, JoinHandle};

unsafe extern "C" {
    safe fn __ndwasm_run_next_thread_inline();
}

type Returned = Result<(), String>;

/// The code with which libtest exits if a test has failed.
const FAILED: i32 = 101;

pub fn run(tests: &[&TestDescAndFn], own: &TestDescAndFn) {
    while let Some(name) = host::other_name() {
        find(tests, &name).into_iter().for_each(run_other);
    }
    let body = Body::of(own);
    __ndwasm_run_next_thread_inline();
    let thread = spawn(own, move || {
        host::__ndwasm_begin_test();
        body.run()
    });
    match thread.join() {
        Ok(Ok(())) => return host::end_test(end::RETURNED_OK, ""),
        Ok(Err(_)) => host::end_test(end::RETURNED_ERROR, ""),
        Err(payload) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            match text.or_else(|| payload.downcast_ref::<&str>().copied()) {
                Some(text) => host::end_test(end::PANICKED_WITH_TEXT, text),
                None => host::end_test(end::PANICKED_WITH_VALUE, ""),
            }
        }
    }
    std::process::exit(FAILED)
}

/// rustc sorts the tests by name, but does not promise to.
fn find<'a>(tests: &[&'a TestDescAndFn], name: &[u8]) -> Option<&'a TestDescAndFn> {
    let name_of = |test: &&'a TestDescAndFn| test.desc.name.as_slice().as_bytes();
    let sorted = tests.binary_search_by_key(&name, name_of).ok();
    Some(tests[sorted.or_else(|| tests.iter().position(|test| name_of(test) == name))?])
}

fn run_other(test: &TestDescAndFn) {
    let (body, should_panic) = (Body::of(test), test.desc.should_panic != ShouldPanic::No);
    let checked = move || {
        host::runner_other_begins();
        if !matches!(
            (std::panic::catch_unwind(|| body.run()), should_panic),
            (Ok(Ok(())), false) | (Err(_), true)
        ) {
            host::runner_other_failed();
        }
        Ok(())
    };
    match host::runner_take_other() {
        other::BEFORE => __ndwasm_run_next_thread_inline(),
        mode => assert_eq!(mode, other::BESIDE),
    }
    spawn(test, checked);
}

fn spawn(test: &TestDescAndFn, body: impl FnOnce() -> Returned + Send + 'static) -> JoinHandle<Returned> {
    let thread = thread::Builder::new().name(test.desc.name.as_slice().to_owned());
    thread.spawn(body).expect("there is memory for a test's thread")
}

enum Body {
    Test(fn() -> Returned),
    Benchmark(fn(&mut Bencher) -> Returned),
}

impl Body {
    fn of(test: &TestDescAndFn) -> Body {
        match test.testfn {
            TestFn::StaticTestFn(function) => Body::Test(function),
            TestFn::StaticBenchFn(function) => Body::Benchmark(function),
            _ => unreachable!("rustc lists only static functions"),
        }
    }

    /// A benchmark runs once, as it does under `cargo test`.
    fn run(self) -> Returned {
        match self {
            Body::Test(function) => function(),
            Body::Benchmark(function) => libtest::bench::run_once(function),
        }
    }
}
