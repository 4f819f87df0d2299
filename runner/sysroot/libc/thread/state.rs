//! What the libc keeps about each thread. A `pthread_t` is the address of that.

use core::arch::asm;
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
    /// The host's number for the thread on which it runs, or zero for the main thread.
    pub host_thread: usize,
    /// While it runs inline: the thread-locals of the thread that runs it.
    pub outer_locals: *mut u8,
}

struct Main(UnsafeCell<Thread>);

unsafe impl Sync for Main {}

static MAIN: Main = unsafe { zeroed() };

/// Null in the main thread, which so needs no setting up.
#[thread_local]
pub static CURRENT: Cell<*mut Thread> = Cell::new(null_mut());

/// What lies below that counts as unmapped.
const MAIN_STACK: usize = 8 << 20;

unsafe extern "C" {
    /// The linker's name for the top of the main stack.
    static __stack_high: u8;
}

pub fn current() -> *mut Thread {
    if CURRENT.get().is_null() { MAIN.0.get() } else { CURRENT.get() }
}

pub unsafe fn stack_of(thread: *const Thread) -> Range<usize> {
    let top = &raw const __stack_high as usize;
    if thread == MAIN.0.get() { top - MAIN_STACK..top } else { (*thread).stack.clone() }
}

/// Where the calling thread's thread-locals are.
#[inline(always)]
pub unsafe fn locals() -> *mut u8 {
    let base;
    asm!(".globaltype __tls_base, i64", "global.get __tls_base", "local.set {}", out(local) base);
    base
}

/// LLVM takes the address of the thread-locals to be the same throughout a function. So the caller must use none after this,
/// but through functions that are never inlined.
#[inline(always)]
pub unsafe fn set_locals(base: *mut u8) {
    asm!(".globaltype __tls_base, i64", "local.get {}", "global.set __tls_base", in(local) base);
}

/// Calls `act`, which is never inlined, as the thread that runs the calling one inline.
#[inline(never)]
pub unsafe fn as_outer<T>(act: unsafe fn(&mut T), argument: &mut T) {
    let (own, outer) = (locals(), (*current()).outer_locals);
    set_locals(outer);
    act(argument);
    set_locals(own);
}
