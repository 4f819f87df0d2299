//! Races whose innermost line is, or is not, the one to change.

use std::sync::{Mutex, MutexGuard};
use std::thread;

fn held(total: &Mutex<u32>) -> MutexGuard<'_, u32> {
    total.lock().unwrap()
}

fn twice(add: fn(&Mutex<u32>)) -> u32 {
    let total = Mutex::new(0);
    thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(|| add(&total))));
    total.into_inner().unwrap()
}

#[test]
fn through_a_wrapper() {
    let add = |total: &Mutex<u32>| {
        let before = *held(total); // site: wrapped read
        *held(total) = before + 1; // site: wrapped write
    };
    assert_eq!(twice(add), 2);
}

fn add_under_lock(total: &Mutex<u32>) {
    let before = *total.lock().unwrap(); // site: own read
    *total.lock().unwrap() = before + 1; // site: own write
}

#[test]
fn in_a_function_that_only_sounds_like_one() {
    assert_eq!(twice(add_under_lock), 2);
}
