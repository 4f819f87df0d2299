//! The functions of the package's C, and tests of them. Those whose names begin with `flaky` are so.

unsafe extern "C" {
    pub safe fn weekday() -> i32;
    pub safe fn byte_from_device() -> i32;
    pub safe fn byte_from_kernel() -> i32;
    pub safe fn roll_with_seed(seed: u32) -> i32;
    pub safe fn count_twice(locks: i32) -> i32;
    pub safe fn lines_stay_whole() -> i32;
    pub safe fn call_through_cast() -> i32;
    pub safe fn tour();
    pub safe fn shapes();
}

#[test]
fn flaky_clock() {
    assert_ne!(weekday(), 0);
}

#[test]
fn flaky_device() {
    assert!(byte_from_device() % 4 != 0);
}

#[test]
fn flaky_kernel() {
    assert!(byte_from_kernel() % 4 != 0);
}

#[test]
fn flaky_race() {
    assert_eq!(count_twice(0), 2);
}

#[test]
fn sound_clock() {
    assert!((0..7).contains(&weekday()));
}

#[test]
fn sound_random() {
    assert!((0..256).contains(&byte_from_device()) && (0..256).contains(&byte_from_kernel()));
    assert_eq!(roll_with_seed(42), roll_with_seed(42));
}

#[test]
fn sound_threads() {
    assert_eq!((count_twice(1), lines_stay_whole()), (2, 1));
}

#[test]
fn cast_pointer() {
    assert_eq!(call_through_cast(), 3);
}
