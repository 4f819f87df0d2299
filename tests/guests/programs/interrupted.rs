//! With endless worlds and one worker, the first test ends, one of the others never does, and the last waits for that.

use std::collections::HashSet;

#[test]
fn a_flaky() {
    assert_eq!(HashSet::from([1, 2, 3]).into_iter().next(), Some(1));
}

#[test]
fn b_stable() {
    assert_eq!(HashSet::from([1, 2, 3]).len(), 3);
}

#[test]
fn c_stable() {
    assert_eq!(HashSet::from([1]).len(), 1);
}
