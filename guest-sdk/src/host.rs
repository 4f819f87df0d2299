//! The only way to the host: a function that does nothing, and that ndwasm replaces when it loads the
//! module.

use crate::wire::{Request, VERSION};

/// Whether ndwasm runs this guest.
pub fn is_present() -> bool {
    tell(Request::Hello, &[VERSION], &[]) != 0
}

/// Sends a request with two byte strings, and returns the host's answer. Without a host that is zero.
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

/// ndwasm recognises this function by the constant in it, and so finds it even in a module without names.
/// `black_box` keeps the compiler from learning that it ignores its arguments and returns zero.
#[cfg(any(target_arch = "wasm32", target_arch = "wasm64"))]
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

#[cfg(not(any(target_arch = "wasm32", target_arch = "wasm64")))]
fn call(_: u32, _: *const u8, _: usize, _: *mut u8, _: usize) -> usize {
    0
}

/// Tells ndwasm what a harness is doing. A native build does not even encode the event.
#[cfg(feature = "harness")]
pub fn send_event(event: &crate::wire::script::Event) {
    if cfg!(any(target_arch = "wasm32", target_arch = "wasm64")) {
        tell(Request::Event, &crate::wire::script::encode(event), &[]);
    }
}
