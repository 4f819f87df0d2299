//! Hooks that keep scheduling points out of std's own code for threads.
//!
//! That code is sound, and a switch in it would only add worlds that find nothing. In its place there is one point after a
//! spawn, and one before and one after a thread's own code.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::role::Role;

pub const BODY: &str = "thread's body";

pub fn hooks(hooks: &mut Hooks) {
    // Takes whether the thread is to skip points from now on, and gives whether it did.
    let skip = hooks.host("skip_points", |call: &mut HostCall, skips: u32| {
        Ok(u32::from(std::mem::replace(&mut call.os.thread.skips_points, skips != 0)))
    });
    let has_threads = |module: &FunctionIndex| module.parsed.shares_memory();

    let spawn = move |w: &mut Writer| {
        let restore = set_skipping(w, skip, true);
        w.with_cleanup(
            |w| {
                restore(w.forward());
                life_point(w);
            },
            restore,
        );
    };
    hooks
        .add("spawn", spawn)
        .on(function("std::thread::lifecycle::spawn_unchecked", ANY))
        .only_if(has_threads)
        .audit(Role::Spawn);

    let join = move |w: &mut Writer| {
        let restore = set_skipping(w, skip, true);
        w.forward_then(restore);
    };
    hooks.add("join", join).on(function("std::thread::lifecycle::JoinInner::join", ANY)).only_if(has_threads);

    let body = move |w: &mut Writer| {
        let restore = set_skipping(w, skip, false);
        life_point(w);
        w.forward_then(|w| {
            life_point(w);
            restore(w);
        });
    };
    hooks
        .add(BODY, body)
        .on(function("std::sys::backtrace::__rust_begin_short_backtrace", ANY))
        .only_if(has_threads);
}

/// Sets whether the thread skips points, and gives the code that puts that back.
fn set_skipping(w: &mut Writer, skip: HostFn, skips: bool) -> impl Fn(&mut Writer) + Copy + use<> {
    let [before] = w.locals();
    w.int(skips.into()).host(skip).code.local_set(before);
    move |w| _ = w.get(before).host(skip).code.drop()
}

fn life_point(w: &mut Writer) {
    let point = w.indices.point;
    w.size(abi::THREAD_LIFE as i32).int(abi::point::WRITES).code.call(point);
}
