//! Where the program begins.

use super::answer::{texts, with_answer};
use super::exit::{_exit, abort, run_handlers};
use crate::errno::Result;
use crate::text::strings;
use crate::{heap, protocol};
use core::mem::MaybeUninit;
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

/// Holds the arguments of nearly every program. They have the path of its file, whose length must not move the heap.
type Room = MaybeUninit<[usize; 256]>;

/// Makes `argc` and `argv`. The strings follow the list, in the same block.
unsafe fn arguments(answer: &[u8], room: &mut Room) -> Result<(c_int, *mut *mut c_char)> {
    let count = texts(answer).count();
    let list: *mut *mut c_char = match (count + 1) * size_of::<usize>() + answer.len() {
        size if size <= size_of::<Room>() => room.as_mut_ptr().cast(),
        size => heap::allocate(size, heap::ALIGNMENT)?.cast(),
    };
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
    if let unused @ 1.. = syscall!(protocol::ADDRESS_OFFSET) as usize {
        _ = heap::allocate(unused, heap::ALIGNMENT);
    }
    let mut room = Room::uninit();
    let ask = |buffer, room| syscall!(protocol::ARGUMENTS, buffer, room);
    let Ok((count, list)) = with_answer(ask, |answer| arguments(answer, &mut room)) else { abort() };
    __wasm_call_ctors();
    let code = __main_argc_argv(count, list);
    run_handlers();
    // To return is to exit with 0, and spares the host a trap and a backtrace in each world.
    if code != 0 {
        _exit(code)
    }
}
