//! Mutexes of all three types, and spin locks.

use super::futex::{self, Deadline};
use super::state::{Thread, current};
use crate::errno::{self, Result};
use core::ptr::null_mut;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use libc::{
    EBUSY, EDEADLK, EINVAL, EPERM, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE,
    c_int, clockid_t, timespec,
};

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;

/// What a `pthread_mutex_t` holds. All zeros is a free one of the normal type.
#[repr(C)]
pub struct Mutex {
    kind: c_int,
    state: AtomicU32,
    /// Others only compare it with themselves, so it needs no atomic access, which would be a scheduling point.
    owner: *mut Thread,
    /// How often the owner has locked it again.
    depth: u32,
}

const _: () = assert!(size_of::<Mutex>() <= size_of::<libc::pthread_mutex_t>());

fn try_acquire(state: &AtomicU32) -> Result<()> {
    state.compare_exchange(FREE, HELD, Acquire, Relaxed).map(drop).map_err(|_| EBUSY)
}

fn acquire(state: &AtomicU32, deadline: Option<Deadline>) -> Result<()> {
    if try_acquire(state).is_err() {
        while state.swap(CONTENDED, Acquire) != FREE {
            futex::wait(state, CONTENDED, deadline)?;
        }
    }
    Ok(())
}

unsafe fn release(state: *const AtomicU32) {
    if (*state).swap(FREE, Release) == CONTENDED {
        futex::wake(state, 1);
    }
}

unsafe fn is_own(mutex: *const Mutex) -> bool {
    (&raw const (*mutex).owner).read_volatile() == current()
}

/// Locks with `take`, unless the type says what happens when the owner locks again. `again` is the error for that.
unsafe fn lock(mutex: *mut Mutex, again: c_int, take: impl FnOnce(&AtomicU32) -> Result<()>) -> c_int {
    errno::number(match (*mutex).kind {
        PTHREAD_MUTEX_RECURSIVE if is_own(mutex) => {
            (*mutex).depth.checked_add(1).map(|depth| (*mutex).depth = depth).ok_or(libc::EAGAIN)
        }
        PTHREAD_MUTEX_ERRORCHECK if is_own(mutex) => Err(again),
        _ => take(&(*mutex).state).map(|()| (*mutex).owner = current()),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_init(mutex: *mut Mutex, kind: *const c_int) -> c_int {
    let kind = kind.as_ref().copied().unwrap_or(PTHREAD_MUTEX_NORMAL);
    mutex.write(Mutex { kind, state: AtomicU32::new(FREE), owner: null_mut(), depth: 0 });
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_destroy(mutex: *mut Mutex) -> c_int {
    if (*mutex).owner.is_null() { 0 } else { EBUSY }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_mutex_lock(mutex: *mut Mutex) -> c_int {
    lock(mutex, EDEADLK, |state| acquire(state, None))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_trylock(mutex: *mut Mutex) -> c_int {
    lock(mutex, EBUSY, try_acquire)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_timedlock(mutex: *mut Mutex, time: *const timespec) -> c_int {
    pthread_mutex_clocklock(mutex, libc::CLOCK_REALTIME, time)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutex_clocklock(
    mutex: *mut Mutex,
    clock: clockid_t,
    time: *const timespec,
) -> c_int {
    lock(mutex, EDEADLK, |state| acquire(state, Deadline::on(clock, time)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_mutex_unlock(mutex: *mut Mutex) -> c_int {
    if (*mutex).kind != PTHREAD_MUTEX_NORMAL && !is_own(mutex) {
        return EPERM;
    }
    if let Some(depth) = (*mutex).depth.checked_sub(1) {
        (*mutex).depth = depth;
    } else {
        (*mutex).owner = null_mut();
        release(&raw const (*mutex).state);
    }
    0
}

/// A `pthread_mutexattr_t` holds only the type.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutexattr_init(kind: *mut c_int) -> c_int {
    pthread_mutexattr_settype(kind, PTHREAD_MUTEX_NORMAL)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutexattr_destroy(_kind: *mut c_int) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutexattr_settype(kind: *mut c_int, new: c_int) -> c_int {
    if !matches!(new, PTHREAD_MUTEX_NORMAL | PTHREAD_MUTEX_RECURSIVE | PTHREAD_MUTEX_ERRORCHECK) {
        return EINVAL;
    }
    *kind = new;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_mutexattr_gettype(kind: *const c_int, copy: *mut c_int) -> c_int {
    *copy = *kind;
    0
}

/// A spin lock sleeps too, since the thread that holds it cannot run while another spins.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_init(state: *mut AtomicU32, _is_shared: c_int) -> c_int {
    state.write(AtomicU32::new(FREE));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_destroy(_state: *mut AtomicU32) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_lock(state: *mut AtomicU32) -> c_int {
    errno::number(acquire(&*state, None))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_trylock(state: *mut AtomicU32) -> c_int {
    errno::number(try_acquire(&*state))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_spin_unlock(state: *mut AtomicU32) -> c_int {
    release(state);
    0
}
