//! The first function whose address a program takes is a signal's handler. That address must not be 1, which is `SIG_IGN`.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

unsafe extern "C" {
    safe fn signal(signal: i32, handler: extern "C" fn(i32)) -> usize;
    safe fn raise(signal: i32) -> i32;
}

static HAS_RUN: AtomicBool = AtomicBool::new(false);

extern "C" fn handler(_: i32) {
    HAS_RUN.store(true, SeqCst);
}

#[test]
fn steady_with_its_handler() {
    signal(10, handler);
    raise(10);
    assert!(HAS_RUN.load(SeqCst));
}
