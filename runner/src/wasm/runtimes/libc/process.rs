//! Hooks for what a process asks about itself, and for its threads.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Call;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::role::Role;
use ndwasm_kernel::Capability;
use ndwasm_model::Factor::{Env, Pid, Schedule};
use ndwasm_model::factors::{env, pid};

/// `_SC_NPROCESSORS_CONF` and `_SC_NPROCESSORS_ONLN`.
const CPU_COUNT_NAMES: [u32; 2] = [83, 84];

/// On Linux a thread's stack has 16 KiB or more. Unoptimised frames can be larger here.
const SMALLEST_STACK: i32 = 64 << 10;

pub fn hooks(hooks: &mut Hooks) {
    let sysconf = hooks.host("sysconf", |call: &mut HostCall, name: u32, found: u32| {
        Ok(if CPU_COUNT_NAMES.contains(&name) { env::cpus(&mut call.os.kernel.oracle) } else { found })
    });
    hooks
        .add("sysconf", move |w| _ = w.args(1).forward().host(sysconf))
        .on(function("sysconf", "i>i"))
        .audit(Role::touching(&[Env]));

    // Rust's std has a function of its own for this, which panics on WASI.
    let id = hooks.host("process_id", |call: &mut HostCall| Ok(pid::id(&mut call.os.kernel.oracle)));
    hooks
        .add("process id", move |w| _ = w.host(id))
        .on(function("getpid", ">i"))
        .on(function("std::process::id", ">i"))
        .audit(Role::leaking(&[Pid]));

    // A stack has no guard page, so an overflow would spoil the heap. Linux too rounds a small one up.
    hooks.add("stack size", raise_stack_size).on(function("pthread_attr_setstacksize", "ii>i"));

    hooks
        .add("no threads", |w| _ = w.int(Capability::Thread.number()).call(Call::Refuse).forward())
        .on(function("__pthread_create", ANY))
        .on(function("pthread_create", ANY))
        .only_if(|module| !module.parsed.shares_memory())
        .audit(Role::leaking(&[Schedule]));
}

fn raise_stack_size(w: &mut Writer) {
    let size = 1;
    w.get(size).int(SMALLEST_STACK).get(size).int(SMALLEST_STACK).code.i32_gt_u().select().local_set(size);
    w.forward();
}
