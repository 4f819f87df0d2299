//! Defines the WASI imports.
//!
//! wasmtime-wasi's own linker would make 26 of them async, which costs a fiber in every run. The futures of ours never
//! wait, since blocking is a return value of the kernel's, so each is polled once.

use super::adapter::Wasi;
use super::strace::{self, Returned};
use crate::wasm::abi::strace::{Text, Try};
use crate::wasm::exec::host::abort::{Abort, at_limit};
use crate::wasm::exec::host::host_call::{Attempt, host_call, link_system_call};
use crate::wasm::exec::host::memory::BadPointer;
use crate::wasm::exec::state::HostCall;
use crate::wasm::exec::store::StoreData;
use crate::wasm::instrument::abi::Variant;
use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as generated;
use wiggle::GuestError;

const MODULE: &str = "wasi_snapshot_preview1";
const THREADS_MODULE: &str = "wasi";
const THREAD_SPAWN: &str = "thread-spawn";

pub fn link(linker: &mut Linker<StoreData>, variant: Variant) -> Result<()> {
    linker.func_wrap(THREADS_MODULE, THREAD_SPAWN, spawn_thread)?;
    link_preview1(linker, variant)
}

/// Whether [`link`] defines this import.
pub fn provides(module: &str, name: &str) -> bool {
    (module == MODULE && NAMES.contains(&name)) || (module, name) == (THREADS_MODULE, THREAD_SPAWN)
}

fn spawn_thread(mut caller: Caller<'_, StoreData>, argument: u32) -> Result<u32> {
    let parent = caller.data().thread;
    let state = caller.data_mut().state();
    if state.variant == Variant::SingleThreaded {
        return Err(Abort::NeedsThreads.into());
    }
    let spawned = state.system.spawn_thread(parent, argument.into());
    // A `HostCall` borrows one thread from the table of threads, so the spawn had to come before it. It is still needed, to
    // take a backtrace if the spawn made a traced choice.
    host_call(&mut caller, |call| {
        let thread = spawned.map_err(at_limit)?;
        if let Some(attempt) = Try::begin(call) {
            attempt.end(call, |_| Text::plain("thread-spawn()"), Some(Text::plain(thread)));
        }
        Ok(thread as u32)
    })
}

/// One try at a call.
#[inline]
fn attempt<T: Returned>(
    call: &mut HostCall,
    name: &str,
    args: &[i64],
    binding: impl FnOnce(&mut Wasi, &mut wiggle::GuestMemory) -> Result<T>,
) -> Result<Attempt<T>> {
    let listed = Try::begin(call);
    let answer = call_binding(call, name, binding);
    listed.into_iter().for_each(|attempt| strace::list(call, attempt, name, args, &answer));
    answer
}

/// Makes one call through its generated binding. A bad pointer is the guest's failure, and is told with the call's name.
fn call_binding<T>(
    call: &mut HostCall,
    name: &str,
    binding: impl FnOnce(&mut Wasi, &mut wiggle::GuestMemory) -> Result<T>,
) -> Result<Attempt<T>> {
    let mut wasi = Wasi::new(call.os.reborrow(), call.locals, call.guest);
    let value =
        binding(&mut wasi, &mut wiggle::GuestMemory::Unshared(call.memory.whole())).map_err(|error| {
            if error.is::<GuestError>() || error.is::<BadPointer>() {
                return Abort::Trap(format!(
                    "it passed a bad pointer or length to `{name}`: {}",
                    error.root_cause()
                ))
                .into();
            }
            error
        })?;
    Ok(if wasi.must_repeat { Attempt::Again } else { Attempt::Done(value) })
}

/// `plain` and `polled` say whether the binding is a function or a future.
macro_rules! calls {
    ($($kind:ident $name:ident($($arg:ident: $ty:ty),*);)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        fn link_preview1(linker: &mut Linker<StoreData>, variant: Variant) -> Result<()> {
            $(link_system_call!(
                linker,
                variant,
                MODULE,
                stringify!($name),
                |call: &mut HostCall $(, $arg: $ty)*| attempt(call, stringify!($name), &[$(i64::from($arg)),*], |wasi, memory| {
                    calls!(@$kind generated::$name(wasi, memory $(, $arg)*))
                }),
                ($($arg: $ty),*)
            )?;)*
            Ok(())
        }
    };
    (@plain $call:expr) => { $call };
    (@polled $call:expr) => { wiggle::run_in_dummy_executor($call).flatten() };
}

calls! {
    plain args_get(a: i32, b: i32);
    plain args_sizes_get(a: i32, b: i32);
    plain environ_get(a: i32, b: i32);
    plain environ_sizes_get(a: i32, b: i32);
    plain clock_res_get(a: i32, b: i32);
    plain clock_time_get(a: i32, b: i64, c: i32);
    polled fd_advise(a: i32, b: i64, c: i64, d: i32);
    plain fd_allocate(a: i32, b: i64, c: i64);
    polled fd_close(a: i32);
    polled fd_datasync(a: i32);
    polled fd_fdstat_get(a: i32, b: i32);
    plain fd_fdstat_set_flags(a: i32, b: i32);
    plain fd_fdstat_set_rights(a: i32, b: i64, c: i64);
    polled fd_filestat_get(a: i32, b: i32);
    polled fd_filestat_set_size(a: i32, b: i64);
    polled fd_filestat_set_times(a: i32, b: i64, c: i64, d: i32);
    polled fd_pread(a: i32, b: i32, c: i32, d: i64, e: i32);
    plain fd_prestat_get(a: i32, b: i32);
    plain fd_prestat_dir_name(a: i32, b: i32, c: i32);
    polled fd_pwrite(a: i32, b: i32, c: i32, d: i64, e: i32);
    polled fd_read(a: i32, b: i32, c: i32, d: i32);
    polled fd_readdir(a: i32, b: i32, c: i32, d: i64, e: i32);
    polled fd_renumber(a: i32, b: i32);
    polled fd_seek(a: i32, b: i64, c: i32, d: i32);
    polled fd_sync(a: i32);
    plain fd_tell(a: i32, b: i32);
    polled fd_write(a: i32, b: i32, c: i32, d: i32);
    polled path_create_directory(a: i32, b: i32, c: i32);
    polled path_filestat_get(a: i32, b: i32, c: i32, d: i32, e: i32);
    polled path_filestat_set_times(a: i32, b: i32, c: i32, d: i32, e: i64, f: i64, g: i32);
    polled path_link(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32);
    polled path_open(a: i32, b: i32, c: i32, d: i32, e: i32, f: i64, g: i64, h: i32, i: i32);
    polled path_readlink(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    polled path_remove_directory(a: i32, b: i32, c: i32);
    polled path_rename(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    polled path_symlink(a: i32, b: i32, c: i32, d: i32, e: i32);
    polled path_unlink_file(a: i32, b: i32, c: i32);
    polled poll_oneoff(a: i32, b: i32, c: i32, d: i32);
    plain proc_exit(a: i32);
    plain proc_raise(a: i32);
    plain sched_yield();
    plain random_get(a: i32, b: i32);
    plain sock_accept(a: i32, b: i32, c: i32);
    plain sock_recv(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    plain sock_send(a: i32, b: i32, c: i32, d: i32, e: i32);
    plain sock_shutdown(a: i32, b: i32);
}
