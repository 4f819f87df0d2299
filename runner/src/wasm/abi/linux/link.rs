//! Defines the one import through which a guest makes its system calls.

use super::dispatch;
use super::protocol::{SPAWN, START_THREAD};
use super::syscall::Syscall;
use crate::wasm::abi::strace::{Text, Try};
use crate::wasm::exec::host::abort::{Abort, ThreadExit, at_limit};
use crate::wasm::exec::host::host_call::{call_alone, call_in_turn, host_call};
use crate::wasm::exec::state::StartedThread;
use crate::wasm::exec::store::StoreData;
use crate::wasm::instrument::abi::Variant;
use wasmtime::{Linker, Result};

const MODULE: &str = "linux";
const SYSCALL: &str = "syscall";
/// It ends one thread.
const EXIT: i64 = syscalls::x86_64::Sysno::exit as i64;

type Caller<'a> = wasmtime::Caller<'a, StoreData>;
type Registers = (i64, u64, u64, u64, u64, u64, u64);

/// A call that can suspend needs a fiber, which a run without threads is spared.
pub fn link(linker: &mut Linker<StoreData>, variant: Variant) -> Result<()> {
    match variant {
        Variant::SingleThreaded => {
            linker.func_wrap(MODULE, SYSCALL, |caller: Caller, number, a, b, c, d, e, f| {
                let syscall = Syscall { number, args: [a, b, c, d, e, f] };
                match number {
                    START_THREAD | SPAWN => Err(Abort::NeedsThreads.into()),
                    _ => call_alone(caller, &move |call| dispatch::attempt(call, syscall)),
                }
            })
        }
        Variant::MultiThreaded => linker.func_wrap_async(
            MODULE,
            SYSCALL,
            |mut caller: Caller, (number, a, b, c, d, e, f): Registers| {
                let syscall = Syscall { number, args: [a, b, c, d, e, f] };
                Box::new(async move {
                    match number {
                        START_THREAD => start_thread(caller, syscall.args),
                        EXIT if !caller.data_mut().os().is_main_thread() => Err(ThreadExit.into()),
                        _ => call_in_turn(caller, &move |call| dispatch::attempt(call, syscall)).await,
                    }
                })
            },
        ),
    }?;
    Ok(())
}

/// This call is in no family, since it adds to the table of threads, of which a `HostCall` has borrowed one.
fn start_thread(
    mut caller: Caller,
    [argument, stack_top, stack_bottom, exit_word, ..]: [u64; 6],
) -> Result<i64> {
    let parent = caller.data().thread;
    let state = caller.data_mut().state();
    let thread = state.system.spawn_thread(parent, argument).map_err(at_limit)?;
    state.started.insert(thread, StartedThread { stack_top, stack_bottom, exit_word });
    // This takes a backtrace if the spawn made a traced choice.
    host_call(&mut caller, |call| {
        if let Some(attempt) = Try::begin(call) {
            attempt.end(call, |_| Text::plain("pthread_create()"), Some(Text::plain(0)));
        }
        Ok(thread as i64)
    })
}

/// Whether [`link`] defines this import.
pub fn provides(module: &str, name: &str) -> bool {
    (module, name) == (MODULE, SYSCALL)
}
