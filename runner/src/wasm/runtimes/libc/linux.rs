//! What the Linux target's libc, which is `sysroot/libc/`, adds to the plan and the features of a module.

use crate::wasm::abi::linux::protocol::{HANDLE_SIGNALS, REFRESH_ENVIRON};
use crate::wasm::instrument::abi::{MOST_PAGES, UNMAPPED};
use crate::wasm::instrument::plan::{Mark, Plan};
use crate::wasm::module::features::Features;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;
use std::collections::BTreeMap;
use std::ops::Range;
use wasmparser::{ExternalKind, Operator};

const ALLOCATOR_FUNCTIONS: &[&str] =
    &["malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "free"];
const ALLOCATOR_MODULES: &[&str] = &["ndwasm_libc::heap::", "dlmalloc::"];
/// The lock round libc's own state. That is sound, so a switch at it would find nothing.
const LOCK_MODULE: &str = "ndwasm_libc::lock::";

pub fn recognize(module: &FunctionIndex, plan: &mut Plan, features: &mut Features) {
    features.statics = statics(module.parsed).unwrap_or_default();
    plan.checks_stacks = module.parsed.stack_pointer().is_some();
    let fits = |memory: &wasmparser::MemoryType| memory.memory64 && memory.initial <= MOST_PAGES;
    plan.narrows = plan.checks_stacks && matches!(&module.parsed.memories[..], [only] if fits(only));
    features.unmapped = UNMAPPED;
    features.constants = module.parsed.constants.clone();
    plan.allocator = module.matching(|path| {
        ALLOCATOR_FUNCTIONS.contains(&path) || ALLOCATOR_MODULES.iter().any(|start| path.starts_with(start))
    });
    plan.without_points = &plan.allocator | &module.matching(|path| path.starts_with(LOCK_MODULE));
    plan.markers.push(Box::new(|parsed| reads_of_environ(parsed).unwrap_or_default()));
    let is_callable = |entry: &u32| plan.checks_stacks && module.parsed.has_signature(*entry, ">");
    plan.signal_entry = module.parsed.export(HANDLE_SIGNALS, ExternalKind::Func).filter(is_callable);
    features.short_handlers = short_handlers(module.parsed);
}

fn short_handlers(parsed: &ParsedModule) -> BTreeMap<u32, usize> {
    use wasmparser::ValType::{I32, I64};
    let parameters = |(slot, function): (&u32, &u32)| {
        let ty = parsed.function_type(*function).filter(|ty| ty.results().is_empty())?;
        [I32, I64].starts_with(ty.params()).then_some((*slot, ty.params().len()))
    };
    parsed.table.iter().filter_map(parameters).collect()
}

/// The statics that can change begin with the last data segment, and those that start as zeros follow. libc is linked
/// last, and all of its own start as zeros.
fn statics(parsed: &ParsedModule) -> Option<Range<u32>> {
    let (start, _) = parsed.data.iter().max_by_key(|(address, _)| *address)?;
    let end = parsed.exported_address("__ndwasm_libc_statics")?;
    (*start <= end && u64::from(end) <= parsed.initial_memory()).then_some(*start..end)
}

/// A read of `environ` is no call, and yet it has to be a choice with a line of its own. So libc is told before each.
fn reads_of_environ(parsed: &ParsedModule) -> Option<Vec<(usize, Mark)>> {
    let environ = parsed.exported_address("environ")?;
    let refresh =
        parsed.export(REFRESH_ENVIRON, ExternalKind::Func).filter(|it| parsed.has_signature(*it, ">"))?;
    let names_environ = |(operator, _): &(Operator, usize)| {
        parsed.width().address(operator) == Some(environ)
            || parsed.width().load(operator).is_some_and(|memarg| memarg.offset == u64::from(environ))
    };
    let others = (0..parsed.functions.len() as u32).filter(|function| *function != refresh);
    let reads = others.flat_map(|function| parsed.located_operators(function)).filter(names_environ);
    Some(reads.map(|(_, offset)| (offset, Mark::CallBefore(refresh))).collect())
}
