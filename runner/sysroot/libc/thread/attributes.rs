//! The attributes with which a thread is started.

use super::state::{Thread, stack_of};
use crate::heap::PAGE;
use libc::{
    EINVAL, PTHREAD_CREATE_DETACHED, PTHREAD_CREATE_JOINABLE, c_int, c_void, pthread_attr_t, pthread_t,
    size_t,
};

/// `PTHREAD_STACK_MIN`, by which std rounds up. A thread gets more than that.
pub const SMALLEST_REQUEST: usize = libc::PTHREAD_STACK_MIN;

/// What a `pthread_attr_t` holds.
#[derive(Clone, Copy)]
pub struct Attributes {
    pub stack_size: usize,
    pub is_detached: bool,
    /// Only known for a thread that runs.
    stack_bottom: usize,
    /// It is only reported. The host checks the stack pointer instead.
    guard_size: usize,
}

const _: () = assert!(size_of::<Attributes>() <= size_of::<pthread_attr_t>());

impl Attributes {
    /// The stack is as large as std's default. All of it counts towards the limit on memory, used or not.
    const DEFAULT: Attributes =
        Attributes { stack_size: 2 << 20, is_detached: false, stack_bottom: 0, guard_size: PAGE };

    pub unsafe fn at(attributes: *const pthread_attr_t) -> Attributes {
        attributes.cast::<Attributes>().as_ref().copied().unwrap_or(Attributes::DEFAULT)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_init(attributes: *mut Attributes) -> c_int {
    attributes.write(Attributes::DEFAULT);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_destroy(_attributes: *mut Attributes) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_getattr_np(id: pthread_t, attributes: *mut Attributes) -> c_int {
    let (stack, is_detached) = (stack_of(id as *const Thread), (*(id as *const Thread)).is_detached);
    attributes.write(Attributes {
        stack_size: stack.len(),
        stack_bottom: stack.start,
        is_detached,
        ..Attributes::DEFAULT
    });
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_setstacksize(attributes: *mut Attributes, size: size_t) -> c_int {
    if size < SMALLEST_REQUEST {
        return EINVAL;
    }
    (*attributes).stack_size = size;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_getstacksize(attributes: *const Attributes, size: *mut size_t) -> c_int {
    *size = (*attributes).stack_size;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_getstack(
    attributes: *const Attributes,
    bottom: *mut *mut c_void,
    size: *mut size_t,
) -> c_int {
    *bottom = (*attributes).stack_bottom as *mut c_void;
    pthread_attr_getstacksize(attributes, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_setguardsize(attributes: *mut Attributes, size: size_t) -> c_int {
    (*attributes).guard_size = size;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_getguardsize(attributes: *const Attributes, size: *mut size_t) -> c_int {
    *size = (*attributes).guard_size;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_setdetachstate(attributes: *mut Attributes, state: c_int) -> c_int {
    if !matches!(state, PTHREAD_CREATE_JOINABLE | PTHREAD_CREATE_DETACHED) {
        return EINVAL;
    }
    (*attributes).is_detached = state == PTHREAD_CREATE_DETACHED;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_attr_getdetachstate(attributes: *const Attributes, state: *mut c_int) -> c_int {
    *state = if (*attributes).is_detached { PTHREAD_CREATE_DETACHED } else { PTHREAD_CREATE_JOINABLE };
    0
}
