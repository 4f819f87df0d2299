//! Thread-local values, and their destructors.

use libc::{c_void, pthread_key_t};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc::{channel, Sender};
use std::{ptr, thread};

struct Farewell(&'static str, Sender<&'static str>);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.1.send(self.0).unwrap();
    }
}

thread_local! {
    static FIRST: Cell<Option<Farewell>> = const { Cell::new(None) };
    static SECOND: Cell<Option<Farewell>> = const { Cell::new(None) };
    static COUNT: Cell<u32> = const { Cell::new(5) };
}

#[test]
fn thread_locals_start_anew_and_are_dropped_newest_first() {
    let (sender, receiver) = channel();
    COUNT.set(6);
    let thread = thread::spawn(move || {
        FIRST.set(Some(Farewell("first", sender.clone())));
        SECOND.set(Some(Farewell("second", sender)));
        COUNT.replace(7)
    });
    assert_eq!((thread.join().unwrap(), COUNT.get()), (5, 6));
    show!(Vec::from_iter(receiver));
}

struct Stubborn {
    key: pthread_key_t,
    calls: AtomicU32,
}

unsafe extern "C" fn set_again(value: *mut c_void) {
    let stubborn = &*value.cast::<Stubborn>();
    assert!(libc::pthread_getspecific(stubborn.key).is_null());
    stubborn.calls.fetch_add(1, SeqCst);
    libc::pthread_setspecific(stubborn.key, value);
}

#[test]
fn a_destructor_that_sets_its_key_again_runs_a_few_times() {
    let mut stubborn = Stubborn { key: 0, calls: AtomicU32::new(0) };
    unsafe {
        assert_eq!(libc::pthread_key_create(&mut stubborn.key, Some(set_again)), 0);
        let set = || libc::pthread_setspecific(stubborn.key, ptr::from_ref(&stubborn).cast());
        show!(
            thread::scope(|scope| scope.spawn(set).join().unwrap()),
            stubborn.calls,
            libc::pthread_getspecific(stubborn.key)
        );
        show!(libc::pthread_key_delete(stubborn.key));
    }
}

#[test]
fn a_new_key_has_no_value_of_an_old_one() {
    let mut key = 0;
    for _ in 0..2_000 {
        unsafe {
            assert_eq!(libc::pthread_key_create(&mut key, None), 0);
            assert!(libc::pthread_getspecific(key).is_null());
            assert_eq!(
                [libc::pthread_setspecific(key, ptr::dangling()), libc::pthread_key_delete(key)],
                [0, 0]
            );
        }
    }
}
