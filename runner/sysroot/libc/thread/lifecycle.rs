//! Starts threads, waits for them, and frees what they leave.

use super::attributes::Attributes;
use super::state::{CURRENT, Routine, Thread, current, locals, set_locals, stack_of};
use super::{destructors, futex, keys};
use crate::errno::{self, Result, decode};
use crate::heap::{self, PAGE};
use crate::list::List;
use crate::lock::Lock;
use crate::process::exit::abort;
use crate::protocol::{INLINE_THREAD, Lack, START_THREAD};
use crate::signal::handlers::__ndwasm_handle_signals;
use crate::syscall::refuse;
use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Acquire;
use libc::{EAGAIN, EDEADLK, EINVAL, c_int, c_void, pthread_attr_t, pthread_t};

/// Linux gives 16 KiB or more, but unoptimised frames can be larger here.
const SMALLEST_STACK: usize = 64 << 10;
/// Unused bytes below a stack. A function that calls no other may write there without moving the stack pointer, which is
/// all that the host checks.
const SLACK: usize = PAGE;

unsafe extern "C" {
    /// The linker makes this. It fills a block with the thread-locals' first values, and makes it the calling thread's.
    fn __wasm_init_tls(block: *mut u8);
    #[link_name = "llvm.wasm.tls.size.i64"]
    fn locals_size() -> usize;
    #[link_name = "llvm.wasm.tls.align.i64"]
    fn locals_alignment() -> usize;
}

/// The detached threads that may still be running. A thread cannot free the stack that it is on, so a later one does.
static DETACHED: Lock<List<*mut Thread>> = Lock::new(List::new());

#[thread_local]
static RUNS_NEXT_INLINE: Cell<bool> = Cell::new(false);

/// Makes the calling thread's next `pthread_create` run its routine to the end, on the caller's stack. A test then has a
/// thread of its own, as under libtest, while the host has only one to run.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ndwasm_run_next_thread_inline() {
    RUNS_NEXT_INLINE.set(true);
}

/// A thread that has not started. With no `stack_size` it is to run inline.
unsafe fn allocate(
    stack_size: Option<usize>,
    routine: Routine,
    argument: *mut c_void,
) -> Result<*mut Thread> {
    let alignment = locals_alignment().max(heap::ALIGNMENT);
    // Half the address space is never there, and below that no sum overflows.
    let top = stack_size
        .map_or(0, |size| SLACK + size.clamp(SMALLEST_STACK, usize::MAX / 2).next_multiple_of(PAGE));
    let locals = top.next_multiple_of(alignment);
    let state = (locals + locals_size()).next_multiple_of(align_of::<Thread>());
    let block = heap::allocate(state + size_of::<Thread>(), alignment)?;
    let (thread, parent) = (block.add(state).cast::<Thread>(), current());
    thread.write(Thread {
        is_running: AtomicU32::new(stack_size.is_some().into()),
        is_detached: false,
        is_inline: stack_size.is_none(),
        routine: Some(routine),
        value: argument,
        block,
        locals: block.add(locals),
        stack: if stack_size.is_some() {
            block as usize + SLACK..block as usize + top
        } else {
            stack_of(parent)
        },
        name: (*parent).name,
        host_thread: (*parent).host_thread,
        outer_locals: core::ptr::null_mut(),
    });
    Ok(thread)
}

/// It is not inlined, since LLVM takes the address of the thread-locals to be the same throughout a function.
#[inline(never)]
unsafe fn run(thread: *mut Thread) {
    CURRENT.set(thread);
    if (*thread).is_inline {
        syscall!(INLINE_THREAD, true);
    }
    __ndwasm_handle_signals();
    if let Some(routine) = (*thread).routine {
        (*thread).value = routine((*thread).value);
    }
    run_destructors();
}

unsafe fn run_destructors() {
    destructors::run();
    keys::run_destructors();
    destructors::finish();
}

/// The host calls this in a new instance, whose stack pointer it has set.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ndwasm_thread_start(thread: *mut Thread) {
    __wasm_init_tls((*thread).locals);
    run(thread);
}

#[inline(never)]
unsafe fn run_inline(thread: *mut Thread) {
    (*thread).outer_locals = locals();
    __wasm_init_tls((*thread).locals);
    run(thread);
    // A handler that is due after this call is the outer thread's, so that must have its own thread-locals again.
    set_locals((*thread).outer_locals);
    syscall!(INLINE_THREAD, false);
}

/// As with musl, the thread's stack is not unwound. So one that runs inline has no way back to its caller.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_exit(value: *mut c_void) -> ! {
    let thread = current();
    if (*thread).is_inline || (*thread).block.is_null() {
        refuse(Lack::ThreadExit);
    } else {
        (*thread).value = value;
        run_destructors();
        syscall!(libc::SYS_exit, 0);
    }
    abort()
}

unsafe fn free_detached() {
    DETACHED.with(|threads| {
        threads.retain(|thread| {
            // An atomic load would be a scheduling point for each of them.
            let is_running = (*thread).is_running.as_ptr().read_volatile() != 0;
            if !is_running {
                heap::release((*thread).block);
            }
            is_running
        });
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    id: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    free_detached();
    let attributes = Attributes::at(attributes);
    let stack_size = (!RUNS_NEXT_INLINE.take()).then_some(attributes.stack_size);
    let Ok(thread) = allocate(stack_size, routine, argument) else { return EAGAIN };
    *id = thread as pthread_t;
    if (*thread).is_inline {
        run_inline(thread);
    } else {
        let (stack, word) = (stack_of(thread), (*thread).is_running.as_ptr());
        match decode(syscall!(START_THREAD, thread, stack.end, stack.start, word)) {
            Ok(number) => (*thread).host_thread = number,
            Err(error) => {
                heap::release((*thread).block);
                return error;
            }
        }
    }
    if attributes.is_detached { pthread_detach(thread as pthread_t) } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_detach(id: pthread_t) -> c_int {
    let thread = id as *mut Thread;
    if core::mem::replace(&mut (*thread).is_detached, true) {
        return EINVAL;
    }
    // Without the memory to note it, the thread is never freed. That is no error of the caller's.
    _ = DETACHED.with(|threads| threads.push(thread));
    0
}

unsafe fn join(
    thread: *mut Thread,
    result: *mut *mut c_void,
    deadline: Option<futex::Deadline>,
) -> Result<()> {
    if thread == current() {
        return Err(EDEADLK);
    }
    // The main thread has no block, and the process ends with it.
    if (*thread).is_detached || (*thread).block.is_null() {
        return Err(EINVAL);
    }
    while let running @ 1.. = (*thread).is_running.load(Acquire) {
        futex::wait(&(*thread).is_running, running, deadline)?;
    }
    if !result.is_null() {
        *result = (*thread).value;
    }
    heap::release((*thread).block);
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_join(id: pthread_t, result: *mut *mut c_void) -> c_int {
    errno::number(join(id as *mut Thread, result, None))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_timedjoin_np(
    id: pthread_t,
    result: *mut *mut c_void,
    time: *const libc::timespec,
) -> c_int {
    errno::number(join(id as *mut Thread, result, futex::Deadline::wall(time)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_tryjoin_np(id: pthread_t, result: *mut *mut c_void) -> c_int {
    if (*(id as *mut Thread)).is_running.load(Acquire) == 0 { pthread_join(id, result) } else { libc::EBUSY }
}
