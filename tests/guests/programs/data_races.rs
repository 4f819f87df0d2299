//! Races on plain memory, and races that only one of many threads can see.

use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::thread;

#[derive(Default)]
struct Shared(UnsafeCell<u64>);

// SAFETY: none. The tests show what comes of it.
unsafe impl Sync for Shared {}

impl Shared {
    fn pointer(&self) -> *mut u64 {
        self.0.get()
    }

    fn add_one(&self) {
        unsafe { *self.pointer() += 1 } // site: addition
    }
}

fn on_threads(count: usize, work: impl Fn(usize) + Sync) {
    let work = &work;
    thread::scope(|scope| (0..count).for_each(|nth| _ = scope.spawn(move || work(nth))));
}

#[test]
fn flaky_with_a_lost_update() {
    let total = Shared::default();
    on_threads(2, |_| (0..50_000).for_each(|_| total.add_one()));
    assert_eq!(total.0.into_inner(), 100_000);
}

#[test]
fn flaky_through_an_accessor_of_std() {
    let total = Shared::default();
    on_threads(2, |_| unsafe { total.pointer().write_volatile(total.pointer().read_volatile() + 1) }); // site: accessor
    assert_eq!(total.0.into_inner(), 2);
}

#[test]
fn flaky_although_a_lock_orders_the_baseline() {
    let (total, lock) = (Shared::default(), Mutex::new(()));
    on_threads(2, |nth| {
        (0..nth).for_each(|_| drop(lock.lock()));
        total.add_one();
        drop(lock.lock());
    });
    assert_eq!(total.0.into_inner(), 2);
}

#[test]
fn flaky_between_two_uses_of_a_lock() {
    let (total, lock) = (Shared::default(), Mutex::new(()));
    on_threads(2, |_| {
        drop(lock.lock());
        total.add_one();
        drop(lock.lock());
    });
    assert_eq!(total.0.into_inner(), 2);
}

#[test]
fn steady_under_a_lock() {
    let (total, lock) = (Shared::default(), Mutex::new(()));
    on_threads(2, |_| {
        let _held = lock.lock();
        total.add_one();
    });
    assert_eq!(total.0.into_inner(), 2);
}

#[test]
fn steady_with_a_race_that_changes_nothing() {
    let total = Shared::default();
    on_threads(2, |_| total.add_one());
    assert_ne!(total.0.into_inner(), 0);
}

#[test]
fn flaky_for_one_reader_after_many_writers() {
    let (first, second, turn) = (Mutex::new(false), Mutex::new(false), Mutex::new(()));
    on_threads(60, |nth| {
        drop(turn.lock());
        if nth < 59 {
            *first.lock().unwrap() = true;
            *second.lock().unwrap() = true;
        } else if *first.lock().unwrap() {
            assert!(*second.lock().unwrap());
        }
    });
}
