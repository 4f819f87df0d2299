//! Panics that unwind.

use std::cell::RefCell;
use std::sync::Mutex;
use std::{panic, thread};

struct Noisy<'a>(&'a str, &'a RefCell<Vec<String>>);

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.1.borrow_mut().push(format!("{} {}", self.0, thread::panicking()));
    }
}

#[test]
fn values_are_dropped_on_the_way_to_the_catch() {
    let log = RefCell::default();
    let caught = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        let _outer = Noisy("outer", &log);
        let inner = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            let _inner = Noisy("inner", &log);
            panic::panic_any(7_u8);
        }));
        drop(Noisy("between", &log));
        panic::resume_unwind(inner.unwrap_err());
    }));
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&7_u8));
    show!(log.borrow());
}

#[test]
fn a_thread_that_panics_poisons_its_lock() {
    let lock = Mutex::new(());
    let joined = thread::scope(|scope| {
        let poison = || {
            let _held = lock.lock();
            panic!("on purpose");
        };
        scope.spawn(poison).join()
    });
    show!(joined.unwrap_err().downcast_ref::<&str>());
    assert!(lock.is_poisoned());
}

#[test]
#[should_panic(expected = "as expected")]
fn the_test_itself_panics() {
    panic!("as expected");
}
