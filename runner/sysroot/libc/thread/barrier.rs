//! Barriers.

use super::futex;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use libc::{EINVAL, c_int, c_uint, c_void};

const PTHREAD_BARRIER_SERIAL_THREAD: c_int = -1;

/// What a `pthread_barrier_t` holds.
#[repr(C)]
struct Barrier {
    needed: u32,
    /// How many threads have ever come. Each `needed` of them make one round.
    arrived: AtomicU32,
    /// How many have gone on. The barrier's memory is in use until all have.
    left: AtomicU32,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_barrier_init(
    barrier: *mut Barrier,
    _attributes: *const c_void,
    needed: c_uint,
) -> c_int {
    if needed == 0 {
        return EINVAL;
    }
    barrier.write(Barrier { needed, arrived: AtomicU32::new(0), left: AtomicU32::new(0) });
    0
}

fn wait_for(count: &AtomicU32, least: u32) {
    loop {
        match count.load(Acquire) {
            seen if seen < least => _ = futex::wait(count, seen, None),
            _ => return,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_barrier_wait(barrier: *mut Barrier) -> c_int {
    let place = (*barrier).arrived.fetch_add(1, AcqRel) + 1;
    let last = place.next_multiple_of((*barrier).needed);
    if place == last {
        futex::wake(&raw const (*barrier).arrived, futex::ALL);
    } else {
        wait_for(&(*barrier).arrived, last);
    }
    (*barrier).left.fetch_add(1, Release);
    futex::wake(&raw const (*barrier).left, futex::ALL);
    if place == last { PTHREAD_BARRIER_SERIAL_THREAD } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_barrier_destroy(barrier: *mut Barrier) -> c_int {
    wait_for(&(*barrier).left, (*barrier).arrived.load(Relaxed));
    0
}
