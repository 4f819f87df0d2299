//! Runs a function once, however many threads ask for it.

use super::futex;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};
use libc::c_int;

const NEW: u32 = 0;
const RUNNING: u32 = 1;
const DONE: u32 = 2;

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_once(state: *mut AtomicU32, routine: unsafe extern "C" fn()) -> c_int {
    loop {
        match (*state).compare_exchange(NEW, RUNNING, Acquire, Acquire) {
            Ok(_) => break,
            Err(DONE) => return 0,
            Err(_) => _ = futex::wait(&*state, RUNNING, None),
        }
    }
    routine();
    (*state).store(DONE, Release);
    futex::wake(state, futex::ALL);
    0
}
