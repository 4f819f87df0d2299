//! Tests that use much of the Linux target's stacks, memory or threads. A test's name begins with its verdict.

use std::hint::black_box;
use std::thread;

fn nest(depth: usize) -> usize {
    let frame = black_box([depth as u8; 1_000]);
    if depth == 0 {
        0
    } else {
        nest(depth - 1) + usize::from(frame[0])
    }
}

#[test]
fn steady_on_a_tiny_stack() {
    let heap = vec![1_u8; 10_000];
    thread::Builder::new().stack_size(1_024).spawn(|| nest(4)).unwrap().join().unwrap();
    assert!(heap.iter().all(|byte| *byte == 1));
}

#[test]
fn limit_of_a_threads_stack() {
    thread::Builder::new().stack_size(1_024).spawn(|| nest(1_000)).unwrap().join().unwrap();
}

#[test]
fn limit_of_the_main_stack() {
    nest(10_000);
}

/// Linux gives this much without using it, so it is no failure of the test's.
#[test]
fn limit_of_memory() {
    black_box(vec![0_u8; black_box(6_u64 << 30) as usize]);
}

#[test]
fn steady_with_ten_thousand_threads() {
    for index in 0..10_000 {
        let worker = thread::spawn(move || index);
        if index % 2 == 0 {
            assert_eq!(worker.join().unwrap(), index);
        }
    }
}
