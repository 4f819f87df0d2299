//! A flaky test for each library that ndwasm knows, after an innocent use of the same library.
//!
//! A `blame:` comment marks each line that a site must name, with its factor.
#![cfg(test)]

use std::hint::black_box;

#[test]
fn flaky_hashbrown() {
    black_box(hashbrown::HashSet::<u8>::new());
    let set: hashbrown::HashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn flaky_hashbrown_15() {
    black_box(hashbrown_15::HashSet::<u8>::new());
    let set: hashbrown_15::HashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}

#[test]
fn flaky_ahash() {
    black_box(ahash::AHashSet::<u8>::new());
    let set: ahash::AHashSet<u8> = (0..3).collect(); // blame: hash
    assert_ne!(set.iter().next(), Some(&1));
}
