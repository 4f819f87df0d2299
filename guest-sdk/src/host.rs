//! The one way to the host: a function that does nothing, and that ndwasm replaces.

use crate::wire::{Request, VERSION};

/// Whether ndwasm runs this guest.
pub fn is_present() -> bool {
    tell(Request::Hello, &[VERSION], &[]) != 0
}

pub fn tell(request: Request, first: &[u8], second: &[u8]) -> usize {
    call(request as u32, first.as_ptr(), first.len(), second.as_ptr().cast_mut(), second.len())
}

/// The bytes that the host has for this run. They are empty if it has none, or there is no host.
#[cfg(feature = "harness")]
pub fn script() -> Vec<u8> {
    let mut script = vec![0; tell(Request::Script, &[], &[])];
    call(Request::Script as u32, [].as_ptr(), 0, script.as_mut_ptr(), script.len());
    script
}

/// ndwasm knows it by its constant, so it is found in a module without names too. `black_box` keeps
/// the compiler from learning that it ignores its arguments and gives zero.
#[cfg(target_family = "wasm")]
#[inline(never)]
extern "C" fn call(
    request: u32,
    first: *const u8,
    first_len: usize,
    second: *mut u8,
    second_len: usize,
) -> usize {
    use std::hint::black_box;
    black_box(crate::wire::MARK);
    black_box((request, first, first_len, second, second_len));
    black_box(0)
}

#[cfg(not(target_family = "wasm"))]
fn call(_: u32, _: *const u8, _: usize, _: *mut u8, _: usize) -> usize {
    0
}
