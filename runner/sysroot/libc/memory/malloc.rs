//! C's allocator. The host wraps the first six functions by name for the `layout` factor, so none of them is inlined or
//! calls another.

use crate::errno;
use crate::heap::{self, ALIGNMENT, PAGE};
use core::ptr::null_mut;
use libc::{EINVAL, c_int, c_void, size_t};

#[inline(never)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn malloc(size: size_t) -> *mut c_void {
    errno::pointer(heap::allocate(size, ALIGNMENT)).cast()
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: size_t, size: size_t) -> *mut c_void {
    errno::pointer(heap::allocate_zeroed(count.saturating_mul(size), ALIGNMENT)).cast()
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: *mut c_void, size: size_t) -> *mut c_void {
    if size == 0 && !block.is_null() {
        heap::release(block.cast());
        return null_mut();
    }
    errno::pointer(heap::resize(block.cast(), size)).cast()
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(block: *mut *mut c_void, alignment: size_t, size: size_t) -> c_int {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return EINVAL;
    }
    errno::number(heap::allocate(size, alignment).map(|found| *block = found.cast()))
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn aligned_alloc(alignment: size_t, size: size_t) -> *mut c_void {
    errno::pointer(if alignment.is_power_of_two() { heap::allocate(size, alignment) } else { Err(EINVAL) })
        .cast()
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut c_void) {
    heap::release(block.cast());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memalign(alignment: size_t, size: size_t) -> *mut c_void {
    aligned_alloc(alignment.checked_next_power_of_two().unwrap_or(0), size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn valloc(size: size_t) -> *mut c_void {
    aligned_alloc(PAGE, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn reallocarray(block: *mut c_void, count: size_t, size: size_t) -> *mut c_void {
    realloc(block, count.saturating_mul(size))
}
