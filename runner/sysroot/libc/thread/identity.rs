//! A thread's ids and its name.

use super::state::{LONGEST_NAME, Thread, current};
use crate::errno::{self, decode};
use crate::syscall::Variadic;
use crate::text::strings::{self, bytes};
use libc::{ERANGE, PR_GET_NAME, PR_SET_NAME, c_char, c_int, pid_t, pthread_t, size_t};

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_self() -> pthread_t {
    current() as pthread_t
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_equal(left: pthread_t, right: pthread_t) -> c_int {
    (left == right).into()
}

/// The host leaves the id after each of its threads' free, for a thread that runs inline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gettid() -> pid_t {
    syscall!(libc::SYS_gettid) as pid_t + pid_t::from((*current()).is_inline)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_setname_np(id: pthread_t, name: *const c_char) -> c_int {
    if bytes(name).len() >= LONGEST_NAME {
        return ERANGE;
    }
    let own = &mut (*(id as *mut Thread)).name;
    own.fill(0);
    strings::write(own.as_mut_ptr().cast(), bytes(name));
    // The host names threads in its reports.
    if id == pthread_self() && !(*current()).is_inline {
        syscall!(libc::SYS_prctl, PR_SET_NAME, name);
    }
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_getname_np(id: pthread_t, buffer: *mut c_char, room: size_t) -> c_int {
    match (*(id as *const Thread)).name {
        _ if room < LONGEST_NAME => ERANGE,
        [0, ..] => errno::number(decode(syscall!(libc::SYS_prctl, PR_GET_NAME, buffer))),
        name => {
            buffer.copy_from(name.as_ptr().cast(), LONGEST_NAME);
            0
        }
    }
}

/// `prctl`, for the options that have at most one argument. Names are kept here, where other threads can get at them and an
/// inline thread has its own. The host checks the pointer, and knows the program's name.
pub unsafe fn control(option: c_int, argument: i64) -> c_int {
    let result: c_int = checked!(libc::SYS_prctl, option, argument);
    let (own, name) = (&mut (*current()).name, argument as *mut u8);
    match option {
        PR_SET_NAME if result == 0 => {
            own.fill(0);
            (0..LONGEST_NAME - 1)
                .take_while(|index| *name.add(*index) != 0)
                .for_each(|index| own[index] = *name.add(index));
        }
        PR_GET_NAME if result == 0 && own[0] != 0 => name.copy_from(own.as_ptr(), LONGEST_NAME),
        _ => {}
    }
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn prctl(option: c_int, rest: Variadic) -> c_int {
    control(option, rest.first())
}
