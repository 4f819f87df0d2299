//! Read-write locks. Readers go ahead of a waiting writer, as with glibc, so a thread can take a read lock twice.

use super::futex::{self, Deadline};
use super::state::{Thread, current};
use crate::errno::{self, Result};
use core::ptr::{null, null_mut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use libc::{EBUSY, EDEADLK, c_int, c_void, timespec};

const WRITING: u32 = u32::MAX;

/// What a `pthread_rwlock_t` holds. All zeros is a free one.
#[repr(C)]
struct RwLock {
    /// The number of readers, or [`WRITING`].
    state: AtomicU32,
    writer: *mut Thread,
}

/// Takes the lock, or gives the state that is in the way.
type Attempt = unsafe fn(*mut RwLock) -> core::result::Result<u32, u32>;

unsafe fn try_read(lock: *mut RwLock) -> core::result::Result<u32, u32> {
    (*lock).state.try_update(Acquire, Relaxed, |readers| (readers < WRITING - 1).then(|| readers + 1))
}

unsafe fn try_write(lock: *mut RwLock) -> core::result::Result<u32, u32> {
    (*lock).state.compare_exchange(0, WRITING, Acquire, Relaxed).inspect(|_| (*lock).writer = current())
}

unsafe fn acquire(lock: *mut RwLock, attempt: Attempt, time: *const timespec) -> Result<()> {
    if (&raw const (*lock).writer).read_volatile() == current() {
        return Err(EDEADLK);
    }
    while let Err(state) = attempt(lock) {
        futex::wait(&(*lock).state, state, Deadline::wall(time))?;
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_init(lock: *mut RwLock, _attributes: *const c_void) -> c_int {
    lock.write(RwLock { state: AtomicU32::new(0), writer: null_mut() });
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_destroy(_lock: *mut RwLock) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_rdlock(lock: *mut RwLock) -> c_int {
    pthread_rwlock_timedrdlock(lock, null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_timedrdlock(lock: *mut RwLock, time: *const timespec) -> c_int {
    errno::number(acquire(lock, try_read, time))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_tryrdlock(lock: *mut RwLock) -> c_int {
    try_read(lock).map_or(EBUSY, |_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_wrlock(lock: *mut RwLock) -> c_int {
    pthread_rwlock_timedwrlock(lock, null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_timedwrlock(lock: *mut RwLock, time: *const timespec) -> c_int {
    errno::number(acquire(lock, try_write, time))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_trywrlock(lock: *mut RwLock) -> c_int {
    try_write(lock).map_or(EBUSY, |_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlock_unlock(lock: *mut RwLock) -> c_int {
    let held = if (&raw mut (*lock).writer).replace(null_mut()).is_null() { 1 } else { WRITING };
    if (*lock).state.fetch_sub(held, Release) == held {
        futex::wake(&raw const (*lock).state, futex::ALL);
    }
    0
}

/// No attribute can be set, so a `pthread_rwlockattr_t` holds nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlockattr_init(_attributes: *mut c_void) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_rwlockattr_destroy(_attributes: *mut c_void) -> c_int {
    0
}
