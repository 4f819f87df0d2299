//! The lock for the libc's own state.
//!
//! The host puts no scheduling point into the functions of this module, which it knows by their path. So they are never
//! inlined, and a call such as `malloc` or `getenv` is no place at which threads change over.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;

pub struct Lock<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// What the libc keeps is plain memory, which belongs to no thread.
unsafe impl<T> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Lock<T> {
        Lock { state: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    /// `act` must not call the program's code, which could come back for the same lock.
    #[inline(always)]
    pub fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        acquire(&self.state);
        let result = act(unsafe { &mut *self.value.get() });
        release(&self.state);
        result
    }
}

#[inline(never)]
fn acquire(state: &AtomicU32) {
    if state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_err() {
        while state.swap(CONTENDED, Acquire) != FREE {
            unsafe { syscall!(libc::SYS_futex, state.as_ptr(), libc::FUTEX_WAIT, CONTENDED) };
        }
    }
}

#[inline(never)]
fn release(state: &AtomicU32) {
    if state.swap(FREE, Release) == CONTENDED {
        unsafe { syscall!(libc::SYS_futex, state.as_ptr(), libc::FUTEX_WAKE, 1) };
    }
}
