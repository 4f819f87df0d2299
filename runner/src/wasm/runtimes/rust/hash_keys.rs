//! Makes each of std's hash maps draw its own keys.
//!
//! std draws a thread's keys once, sets a byte to say so, and counts them up for each map. The first map would then take
//! the blame for every other. Unoptimised code has a closure that runs once for each map, and a hook replaces that.
//! Optimised code inlines all but the draw, so there the store of that byte is left out, and each map draws again.

use super::layouts::KEYS_STATE_BYTE;
use super::seeding;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::plan::{Mark, Marker, Plan};
use crate::wasm::instrument::writer::{Writer, word};
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::role::Role;
use ndwasm_kernel::sched::thread::Seeding;
use ndwasm_model::Factor::{Hash, Random};
use ndwasm_model::factors::hash;
use std::collections::BTreeSet;
use wasm_encoder::BlockType::Empty;
use wasm_encoder::MemArg;
use wasmparser::Operator;

/// Where std draws the keys of a thread, on each system.
const WASI_DRAW: &str = "std::sys::random::hashmap_random_keys";
const LINUX_DRAW: &str = "std::sys::random::linux::hashmap_random_keys";
const FOR_EACH_MAP: &str = "std::hash::random::RandomState::new::{closure}";
const DRAW_HOOK: &str = "thread's keys";

pub fn hooks(hooks: &mut Hooks, seeding: seeding::Calls) {
    let role = Role::leaking(&[Hash]);
    let keys = hooks.host("hash_keys", write_keys);
    hooks
        .add(DRAW_HOOK, move |w| _ = w.wide(0).host(keys))
        .on(function(WASI_DRAW, "p>"))
        .on(function(LINUX_DRAW, "p>"))
        .audit(role);

    // The closure gets its result's address and the thread's keys. Those are marked as not yet drawn, since optimised code
    // of a dependency may use them next.
    let for_each_map = move |w: &mut Writer| {
        let state = MemArg { align: 0, ..word(KEYS_STATE_BYTE) };
        w.wide(0).host(keys).get(1).code.i32_load8_u(state).i32_const(1).i32_eq();
        w.code.if_(Empty).local_get(1).i32_const(0).i32_store8(state).end();
    };
    hooks.add("map's keys", for_each_map).on(function(FOR_EACH_MAP, "pp>")).audit(role);

    // Where that hook gives each map its own, the thread's keys are not used, and drawing them must be no choice.
    let init = "std::hash::random::RandomState::new::KEYS::__rust_std_internal_init_fn";
    hooks
        .add("unused keys", seeding.wrapper(Seeding::Fixed))
        .on(function(init, "p>").in_module_with(FOR_EACH_MAP))
        .audit(role);

    hooks
        .add("inlined draw", seeding.wrapper(Seeding::For(Hash)))
        .found_by(|module| {
            if module.named(draw(module)).is_empty() { Vec::from_iter(fillers(module).0) } else { Vec::new() }
        })
        .audit(role);
}

fn draw(module: &FunctionIndex) -> &'static str {
    if module.parsed.system() == SystemInterface::Linux { LINUX_DRAW } else { WASI_DRAW }
}

fn write_keys(call: &mut HostCall, result: u64) -> wasmtime::Result<()> {
    let mut keys = [0; 16];
    match call.os.thread.seeding() {
        Some(Seeding::Fixed | Seeding::SharedHashSeed) => {}
        // A library makes a map only for its keys, to seed a generator.
        Some(Seeding::For(Random)) => call.os.random(&mut keys),
        _ => hash::keys(&mut call.os.kernel.oracle, &mut keys),
    }
    Ok(call.memory.write(result, &keys)?)
}

/// Whether the module has maps whose keys no hook sees.
pub fn are_missed(module: &FunctionIndex, plan: &Plan) -> bool {
    (module.parsed.imports.iter().any(|import| import.name == "random_get")
        || !module.named("getrandom").is_empty())
        && !plan.has(DRAW_HOOK)
        && fillers(module).0.is_empty()
        && !module.matching(|path| path.starts_with("hashbrown::raw::")).is_empty()
}

/// Marks the stores which say that a thread's keys are drawn.
pub fn marker(module: &FunctionIndex) -> Marker {
    let (Fillers(fillers), draws) = (fillers(module), module.named(draw(module)).to_vec());
    Box::new(move |parsed| {
        let stores = |function| match (fillers.contains(&function), &draws[..]) {
            (true, _) => byte_stores(parsed, function),
            (false, []) => Vec::new(),
            (false, draws) => stores_after_draws(parsed, function, draws),
        };
        (0..parsed.functions.len() as u32)
            .flat_map(stores)
            .map(|offset| (offset, Mark::DroppedStore))
            .collect()
    })
}

/// In optimised code, the copies of the function that fills the thread-local with its keys.
#[derive(Clone)]
struct Fillers(BTreeSet<u32>);

/// A filler has one byte to store, its state. A function that stores another, or that counts a key up, belongs to a
/// thread-local of the user's with the making of a map inlined, and must keep its state.
fn fillers(module: &FunctionIndex) -> Fillers {
    let draws = |function| match module.named(draw(module)) {
        [] => has_inlined_draw(module.parsed, function),
        _ => module.calls(function, draw(module)),
    };
    let is_filler = |function: &u32| {
        let (mut stored, mut is_after_one) = (BTreeSet::new(), false);
        for operator in module.parsed.operators(*function) {
            // Where pointers have 64 bits, most additions are of addresses.
            let counts_up = module.parsed.width().pick(true, is_after_one);
            is_after_one = operator == Operator::I64Const { value: 1 };
            match operator {
                Operator::I32Store8 { memarg } => _ = stored.insert(memarg.offset),
                Operator::I64Add if counts_up => return false,
                _ => {}
            }
        }
        stored.len() == 1 && draws(*function)
    };
    let of_thread_locals = || module.matching(|path| path.starts_with("std::sys::thread_local::"));
    module.memo(|| Fillers(of_thread_locals().into_iter().filter(is_filler).collect()))
}

/// LTO inlines the draw too, which then shows only by the message with which it would fail.
fn has_inlined_draw(parsed: &ParsedModule, function: u32) -> bool {
    const MESSAGE: &[u8] = b"failed to generate random data";
    let is_message = |address| parsed.read(address, MESSAGE.len() as u32) == Some(MESSAGE);
    parsed.operators(function).any(|operator| parsed.width().address(&operator).is_some_and(is_message))
}

/// The offsets of all stores of a byte in a function.
fn byte_stores(parsed: &ParsedModule, function: u32) -> Vec<usize> {
    let stores =
        parsed.located_operators(function).filter(|(it, _)| matches!(it, Operator::I32Store8 { .. }));
    stores.map(|(_, offset)| offset).collect()
}

/// The offsets of the stores that follow a call of one of `draws` without a branch, and that put a
/// one in the byte that was tested before it.
fn stores_after_draws(parsed: &ParsedModule, function: u32, draws: &[u32]) -> Vec<usize> {
    let (mut tested, mut has_drawn, mut found) = (None, false, Vec::new());
    let mut before = [Operator::Nop, Operator::Nop];
    // For each open block, whether it only catches exceptions. No branch comes to the end of such a block.
    let mut only_catches = Vec::new();
    for (operator, offset) in parsed.located_operators(function) {
        if matches!(
            operator,
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } | Operator::TryTable { .. }
        ) {
            only_catches.push(matches!(operator, Operator::TryTable { .. }));
        }
        let ends_catching = operator == Operator::End && only_catches.pop() == Some(true);
        match operator {
            _ if ends_catching => {}
            Operator::I32Load8U { memarg } if !has_drawn => tested = Some((base(&before[1]), memarg.offset)),
            Operator::Call { function_index } => has_drawn = draws.contains(&function_index),
            Operator::I32Store8 { memarg }
                if has_drawn
                    && before[1] == (Operator::I32Const { value: 1 })
                    && tested == Some((base(&before[0]), memarg.offset)) =>
            {
                found.push(offset);
                has_drawn = false;
            }
            Operator::End | Operator::Br { .. } | Operator::BrIf { .. } | Operator::Loop { .. } => {
                has_drawn = false;
            }
            _ => {}
        }
        before.rotate_left(1);
        before[1] = operator;
    }
    found
}

/// The operator that gives an address, the same whether it sets a local or reads it.
fn base<'a>(operator: &Operator<'a>) -> Operator<'a> {
    match *operator {
        Operator::LocalTee { local_index } => Operator::LocalGet { local_index },
        _ => operator.clone(),
    }
}
