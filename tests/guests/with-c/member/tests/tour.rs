//! Prints through C's standard output, from Rust, C and C++.

use std::ffi::{c_char, c_int};
use with_c::{shapes, tour};

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
}

fn main() {
    unsafe { printf(c"%s %d %.1f\n".as_ptr(), c"from Rust".as_ptr(), 7, 0.5) };
    tour();
    shapes();
}
