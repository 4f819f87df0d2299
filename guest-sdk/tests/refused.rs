//! Each program in `refused` must not compile, and its error must be the one beside it.

#[test]
fn each_error_points_at_the_users_line() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
