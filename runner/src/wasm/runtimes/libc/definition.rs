//! What libc adds to the plan and the features of a module.

use super::helpers::DLMALLOC;
use super::{allocator, environment, linux, process, working_directory};
use crate::wasm::instrument::plan::Plan;
use crate::wasm::module::features::{Features, StartupEnvironment, SystemInterface};
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::source::names;
use crate::wasm::runtime::Runtime;
use crate::wasm::runtimes::definition::Definition;
use ndwasm_kernel::calls::processes::wasi_child::DirectorySource;
use std::ops::Range;
use wasmparser::Operator;

pub const DEFINITION: Definition = Definition {
    hooks: |hooks| {
        hooks.only_on(SystemInterface::Wasi, |hooks| {
            environment::hooks(hooks);
            working_directory::hooks(hooks);
            process::hooks(hooks);
        });
        allocator::hooks(hooks);
    },
    recognize,
    stands_alone: false,
    source_endings: &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "zig"],
    project_files: &[],
};

/// The statics are copied and compared for each test, so no more of them are looked at.
const MOST_STATICS: u32 = 16 << 20;

struct Libc;

impl Runtime for Libc {}

/// A stripped module cannot be told from one without libc, so every module is taken to have it.
fn recognize(module: &FunctionIndex, plan: &mut Plan, features: &mut Features) -> Option<Box<dyn Runtime>> {
    match features.system {
        SystemInterface::Wasi => recognize_wasi_libc(module, plan, features),
        SystemInterface::Linux => linux::recognize(module, plan, features),
    }
    features.statics.end = features.statics.end.min(features.statics.start.saturating_add(MOST_STATICS));
    plan.statics = features.statics.clone();

    let parsed = module.parsed;
    let grows = |function| parsed.operators(function).any(|it| matches!(it, Operator::MemoryGrow { .. }));
    let has_names = !module.is_handwritten() && !parsed.is_stripped();
    if has_names && !plan.has(allocator::MALLOC_HOOK) && (0..parsed.functions.len() as u32).any(grows) {
        features.gaps.push("its allocator is not recognised, so heap addresses are not varied".to_owned());
    }
    Some(Box::new(Libc))
}

fn recognize_wasi_libc(module: &FunctionIndex, plan: &mut Plan, features: &mut Features) {
    if plan.has(environment::GETENV) || plan.has(environment::ENVIRON) {
        features.startup_environment = StartupEnvironment::Baseline;
    }
    let uses_paths = module.parsed.imports.iter().any(|import| import.name.starts_with("path_"));
    if uses_paths && module.parsed.is_stripped() {
        features.directory_source = DirectorySource::Nothing;
    }
    features.statics = statics(module);
    plan.allocator = module.matching(|path| allocator::FUNCTIONS.contains(&path));
    // The allocator holds a spin lock, so no thread may be switched out in it.
    plan.without_points.extend(&plan.allocator);
    // Under Rust, libc's atomics are the insides of what std's already stand for.
    if module.has_rust() {
        let is_libc =
            |symbol: &str| ["__", "pthread_", "wasi_thread"].iter().any(|start| symbol.starts_with(start));
        let of_libc =
            module.parsed.names.iter().filter(|(_, symbol)| is_libc(symbol) && !names::is_rust(symbol));
        plan.without_points.extend(of_libc.map(|(function, _)| function));
    }
}

/// The statics that can change begin with the last data segment, and those that start as zeros follow. libc is linked
/// last, so its own come last, and the first that the allocator reads marks the end of the others.
fn statics(module: &FunctionIndex) -> Range<u32> {
    let Some((start, bytes)) = module.parsed.data.iter().max_by_key(|(address, _)| *address) else {
        return 0..0;
    };
    let data_end = start.saturating_add(bytes.len() as u32);
    let code = module.named(DLMALLOC).iter().flat_map(|function| module.parsed.operators(*function));
    let loads = code.filter_map(|it| {
        if let Operator::I32Load { memarg } = it { u32::try_from(memarg.offset).ok() } else { None }
    });
    let end = loads.filter(|address| *address >= data_end).min().unwrap_or(data_end);
    let memory_end = u32::try_from(module.parsed.initial_memory()).unwrap_or(u32::MAX);
    *start..end.min(memory_end)
}
