//! Hooks for the libraries that seed themselves. Each needs a test against the real crate, in `tests/guests/libraries`.
//!
//! getrandom and uuid ask the random source each time, chrono, time and jiff read std's clock, and indexmap uses std's
//! hash keys. So those need no hook.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Heap;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::role::Role;
use crate::wasm::runtimes::rust::seeding;
use ndwasm_kernel::sched::thread::Seeding;
use ndwasm_model::Factor::{Hash, Random};
use ndwasm_model::factors::hash;
use wasmparser::ValType;

pub fn hooks(hooks: &mut Hooks, seeding: seeding::Calls) {
    hashers(hooks, seeding);
    generators(hooks, seeding);
}

/// Makes the `i64` on the stack fit the function's result.
fn fit_result(w: &mut Writer) {
    if w.original.results == [ValType::I32] {
        w.code.i32_wrap_i64();
    }
}

/// ahash, and foldhash, which is the hasher of hashbrown from 0.15. Each has a seed for one hasher, which it makes from
/// an address, and a seed that all hashers share.
fn hashers(hooks: &mut Hooks, seeding: seeding::Calls) {
    let role = Role::leaking(&[Hash]);
    let seed = hooks.host("hasher_seed", |call: &mut HostCall| {
        let mut seed = [0; 8];
        hash::keys(&mut call.os.kernel.oracle, &mut seed);
        Ok(u64::from_le_bytes(seed))
    });
    hooks
        .add("hasher seed", move |w| fit_result(w.host(seed)))
        .on(function("foldhash::seed::gen_per_hasher_seed", ">l"))
        .on(function("ahash::random_state::DefaultRandomSource::gen_hasher_seed", "p>p"))
        .audit(role);

    // The depth keeps the stack aligned, and takes at most half of the spare stack.
    let depth = hooks.host("seed_depth", |call: &mut HostCall| {
        let mut bytes = [0; 2];
        let deviates = hash::shared_seed(&mut call.os.kernel.oracle, &mut bytes);
        Ok(if deviates { 16 * u64::from(u16::from_le_bytes(bytes) % 512) } else { 0 })
    });
    hooks
        .add("foldhash's shared seed", move |w| with_fixed_addresses(w, seeding, depth))
        .on(function("foldhash::seed::global::GlobalSeed::init_slow", ">"))
        .only_if(|module| module.parsed.stack_pointer().is_some())
        .audit(role);

    // Optimised, the closure that draws has no name of its own.
    const DRAW: &str = "ahash::random_state::get_fixed_seeds::{closure}";
    hooks
        .add("ahash's draw", seeding.wrapper(Seeding::SharedHashSeed))
        .on(function(DRAW, ANY))
        .on(function("once_cell::race::once_box::OnceBox::init", ANY)
            .made_for("ahash::random_state::get_fixed_seeds"))
        .audit(role);

    // The seeds are written again at each use, so that each use has a line.
    let seeds = hooks.host("shared_seeds", |call: &mut HostCall, address: u64| {
        let mut seeds = [0; 64];
        hash::shared_seed(&mut call.os.kernel.oracle, &mut seeds);
        call.memory.write(address, &seeds)?;
        Ok(address)
    });
    hooks
        .add("ahash's shared seeds", move |w| _ = w.forward().widen().host(seeds).narrow())
        .on(function("ahash::random_state::get_fixed_seeds", ">p").in_module_with(DRAW))
        .audit(role);
}

/// foldhash's shared seed is a hash of a stack address, a heap address and the clock. So that `layout` does not change
/// it, the function runs on a spare stack and gets a fixed block. The seed's own choice moves that stack by `depth`.
fn with_fixed_addresses(w: &mut Writer, seeding: seeding::Calls, depth: HostFn) {
    let ([heap], [stack, bottom], indices) = (w.locals(), w.pointers(), w.indices);
    w.code.global_get(indices.stack_pointer).local_set(stack).global_get(indices.heap).local_set(heap);
    w.code.global_get(indices.stack_bottom).local_set(bottom);
    w.size(0).code.global_set(indices.stack_bottom);
    match indices.spare_stack {
        Some(spare) => w.size(spare as i32),
        None => w.get(stack),
    };
    w.host(depth).narrow().sub().code.global_set(indices.stack_pointer);
    w.code.i32_const(Heap::Fixed as i32).global_set(indices.heap);
    seeding.begin(w, Seeding::SharedHashSeed);
    w.forward_then(|w| {
        w.host(seeding.end).code.local_get(stack).global_set(indices.stack_pointer);
        w.code.local_get(bottom).global_set(indices.stack_bottom).local_get(heap).global_set(indices.heap);
    });
}

/// rand, fastrand and tokio. Where a generator can be recognised, each number comes straight from the random source, and so
/// is a choice with a line of its own. Elsewhere the generator's seed is the one choice.
fn generators(hooks: &mut Hooks, seeding: seeding::Calls) {
    let role = Role::leaking(&[Random]);
    // rand's generator for a thread has these generic arguments, before 0.10 and since. Only v0 mangling shows them, and
    // without them it cannot be told from a generator that the user has seeded.
    let (before, since) = ("OsRng", "rngs::thread::");

    let number = hooks.host("random_number", |call: &mut HostCall, len: u32| {
        let mut bytes = [0; 8];
        call.os.random(&mut bytes[..len.min(8) as usize]);
        Ok(u64::from_le_bytes(bytes))
    });
    let draw_number = move |w: &mut Writer| {
        let len = if w.original.results == [ValType::I32] { 4 } else { 8 };
        fit_result(w.int(len).host(number));
    };
    hooks
        .add("random number", draw_number)
        .on(function("rand_core::block::BlockRng::next_u32", "p>i").with_generic(before))
        .on(function("rand_core::block::BlockRng::next_u64", "p>l").with_generic(before))
        .on(function("rand_core::block::BlockRng::next_word", "p>i").with_generic(since))
        .on(function("rand_core::block::BlockRng::next_u64_from_u32", "p>l").with_generic(since))
        // tokio seeds the fairness of `select!` from a map's keys, which would make it the `hash` factor's.
        .on(function("tokio::loom::std::rand::seed", ">l"))
        .audit(role);

    let bytes = hooks.host("random_bytes", |call: &mut HostCall, address: u64, len: u64| {
        call.os.random(call.memory.bytes_mut(address, len)?);
        Ok(())
    });
    hooks
        .add("random bytes", move |w| _ = w.wide(1).wide(2).host(bytes))
        .on(function("rand_core::block::BlockRng::fill_bytes", "ppp>").with_generic(before))
        .on(function("rand_core::block::BlockRng::fill_bytes", "ppp>").with_generic(since))
        .audit(role);

    let fastrand_inlined = function("std::sys::thread_local::*", ANY)
        .that_calls(&["std::time::Instant::now", "std::thread::current::current"])
        .made_for("fastrand::global_rng::RNG");
    hooks
        .add("generator's seed", seeding.wrapper(Seeding::For(Random)))
        // fastrand seeds itself from the clock. Optimised, that is inlined into its thread-local.
        .on(function("fastrand::global_rng::random_seed", ANY))
        .on(fastrand_inlined)
        // Optimised, tokio's `seed` is inlined into these.
        .on(function("tokio::util::rand::RngSeed::new", ANY))
        .on(function("tokio::runtime::builder::Builder::new", ANY))
        .on(function("tokio::runtime::builder::Builder::new_current_thread", ANY))
        .audit(role);
}
