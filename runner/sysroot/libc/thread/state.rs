//! What the libc keeps about each thread. A `pthread_t` is the address of that.

use crate::heap::PAGE;
use core::cell::{Cell, UnsafeCell};
use core::mem::zeroed;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::AtomicU32;
use libc::c_void;

pub type Routine = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// With its zero.
pub const LONGEST_NAME: usize = 16;

/// The main thread's is all zeros.
pub struct Thread {
    /// Not zero until a spawned thread has ended. The host clears it, once nothing runs on the stack.
    pub is_running: AtomicU32,
    pub is_detached: bool,
    /// Whether it runs within the call that made it, as the host's same thread.
    pub is_inline: bool,
    pub routine: Option<Routine>,
    /// The routine's argument, and then its result.
    pub value: *mut c_void,
    /// The one allocation that has its stack, its thread-locals and this.
    pub block: *mut u8,
    pub locals: *mut u8,
    pub stack: Range<usize>,
    /// Empty while it has the program's name.
    pub name: [u8; LONGEST_NAME],
    pub blocked_signals: u64,
}

struct Main(UnsafeCell<Thread>);

unsafe impl Sync for Main {}

static MAIN: Main = unsafe { zeroed() };

/// Null in the main thread, which so needs no setting up.
#[thread_local]
pub static CURRENT: Cell<*mut Thread> = Cell::new(null_mut());

unsafe extern "C" {
    /// The linker's name for the top of the main stack, which starts at address zero.
    static __stack_high: u8;
}

pub fn current() -> *mut Thread {
    if CURRENT.get().is_null() { MAIN.0.get() } else { CURRENT.get() }
}

pub unsafe fn stack_of(thread: *const Thread) -> Range<usize> {
    // The first page counts as unmapped.
    if thread == MAIN.0.get() { PAGE..&raw const __stack_high as usize } else { (*thread).stack.clone() }
}
