//! Tests that are written with a library for snapshots or properties.
#![cfg(test)]

use proptest::prelude::*;
use std::hash::{BuildHasher, RandomState};

#[test]
fn snapshot_in_a_file() {
    insta::assert_snapshot!("hello");
}

#[test]
fn wrong_snapshot() {
    insta::assert_snapshot!(1 + 1, @"3");
}

#[test]
fn wrong_snapshot_for_want_of_rustfmt() {
    insta::assert_snapshot!(std::process::Command::new("rustfmt").arg("-V").output().is_ok(), @"true");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4))]

    #[test]
    fn sound_property(number in 0..20) {
        prop_assert!(number < 20);
    }

    #[test]
    fn rare_input(number in 0..20) {
        prop_assert_ne!(number, 7);
    }

    #[test]
    fn property_with_a_draw_of_its_own(_number in 0..20) {
        prop_assert_ne!(RandomState::new().hash_one(0) % 20, 7);
    }
}

quickcheck::quickcheck! {
    fn rare_argument(one: u8, other: u8) -> bool {
        one != 77 || other > 60
    }
}
