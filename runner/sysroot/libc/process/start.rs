//! Where the program begins.

use super::answer::{texts, with_answer};
use super::exit::{_exit, abort, run_handlers};
use crate::errno::Result;
use crate::text::strings;
use crate::{heap, protocol};
use core::ptr::null_mut;
use libc::{c_char, c_int};

unsafe extern "C" {
    /// The linker makes this from the `.init_array` sections.
    fn __wasm_call_ctors();
    fn main(count: c_int, arguments: *mut *mut c_char) -> c_int;
}

/// rustc and clang give the entry point this name. A `#![no_main]` program calls its own `main`, and then this one stays.
#[linkage = "weak"]
#[unsafe(no_mangle)]
unsafe extern "C" fn __main_argc_argv(count: c_int, arguments: *mut *mut c_char) -> c_int {
    main(count, arguments)
}

/// Makes `argc` and `argv`. The strings follow the list, in the same block.
unsafe fn arguments(answer: &[u8]) -> Result<(c_int, *mut *mut c_char)> {
    let count = texts(answer).count();
    let list = heap::allocate((count + 1) * size_of::<usize>() + answer.len(), heap::ALIGNMENT)?
        .cast::<*mut c_char>();
    let mut next = list.add(count + 1).cast();
    for (index, text) in texts(answer).enumerate() {
        *list.add(index) = next;
        next = strings::write(next, text).add(1);
    }
    *list.add(count) = null_mut();
    Ok((count as c_int, list))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _start() {
    let ask = |buffer, room| syscall!(protocol::ARGUMENTS, buffer, room);
    let Ok((count, list)) = with_answer(ask, |answer| arguments(answer)) else { abort() };
    __wasm_call_ctors();
    let code = __main_argc_argv(count, list);
    run_handlers();
    // To return is to exit with 0, and spares the host a trap and a backtrace in each world.
    if code != 0 {
        _exit(code)
    }
}
