//! Checks that instrumenting a module keeps it valid, and that without hooks it does what it did.

use super::instrument::abi::{self, Variant};
use super::instrument::rewrite::rewrite;
use super::module::error::Problem;
use super::module::parsed::{ParsedModule, validate};
use super::runtimes::{HOOKS, analyze};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use wasmparser::Operator;
use wasmtime::{
    Config, Engine, Extern, ExternType, Func, Instance, Memory, Module, OptLevel, Store, StoreLimits,
    StoreLimitsBuilder, Trap, Val,
};

/// A fuzzer makes endless loops and huge memories, and needs each case to be quick.
const FUEL: u64 = 1_000_000;
const MOST_MEMORY: usize = 1 << 20;

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut config = Config::new();
    config.consume_fuel(true).cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config
        .cranelift_opt_level(OptLevel::None)
        .wasm_exceptions(true)
        .shared_memory(true)
        .max_wasm_stack(1 << 16);
    Engine::new(&config).expect("the settings are sound")
});

/// What can be seen of a module from outside, in order.
struct Seen {
    events: Vec<String>,
    limits: StoreLimits,
}

fn words(values: &[Val]) -> String {
    let word = |value: &Val| match value.ref_() {
        Some(reference) => reference.is_null().to_string(),
        None => format!("{value:?}"),
    };
    Vec::from_iter(values.iter().map(word)).join(" ")
}

/// An import that gives zeros. Its calls are events, unless instrumentation added it.
fn stub(store: &mut Store<Seen>, import: wasmtime::ImportType) -> Option<Extern> {
    let name = (import.module() != abi::MODULE).then(|| format!("{}.{}", import.module(), import.name()));
    Some(match import.ty() {
        ExternType::Func(ty) => {
            let zeros: Vec<_> = ty.results().map(|ty| ty.default_value()).collect::<Option<_>>()?;
            Func::new(store, ty, move |mut caller, args, results| {
                caller.data_mut().events.extend(name.iter().map(|name| format!("{name}({})", words(args))));
                results.copy_from_slice(&zeros);
                Ok(())
            })
            .into()
        }
        ExternType::Memory(ty) => Memory::new(store, ty).ok()?.into(),
        _ => return None,
    })
}

/// How a call ended. `None` if it ran out of something that instrumented code uses more of.
fn ending<T>(result: &wasmtime::Result<T>) -> Option<String> {
    match result.as_ref().map_err(|error| error.downcast_ref::<Trap>()) {
        Err(Some(Trap::OutOfFuel | Trap::StackOverflow)) => None,
        result => Some(format!("{:?}", result.map(drop))),
    }
}

/// Calls each of `exports` that is a function, and then reads the others.
fn behaviour(module: &Module, exports: &[&str]) -> Option<Vec<String>> {
    let limits = StoreLimitsBuilder::new().memory_size(MOST_MEMORY).table_elements(1 << 12).build();
    let mut store = Store::new(&ENGINE, Seen { events: Vec::new(), limits });
    store.limiter(|seen| &mut seen.limits);
    store.set_fuel(FUEL).ok()?;
    let imports: Vec<_> = module.imports().map(|import| stub(&mut store, import)).collect::<Option<_>>()?;
    let instance = Instance::new(&mut store, module, &imports);
    store.data_mut().events.push(ending(&instance)?);
    let Ok(instance) = instance else { return Some(store.into_data().events) };
    if let Some(points) = instance.get_global(&mut store, abi::POINTS) {
        points.set(&mut store, Val::I32(2)).ok()?;
    }
    for function in Vec::from_iter(exports.iter().filter_map(|name| instance.get_func(&mut store, name))) {
        let ty = function.ty(&store);
        let args: Vec<_> = ty.params().map(|ty| ty.default_value()).collect::<Option<_>>()?;
        let mut results = vec![Val::I32(0); ty.results().len()];
        let ended = ending(&function.call(&mut store, &args, &mut results))?;
        store.data_mut().events.extend([ended, words(&results)]);
    }
    for name in exports {
        let state = match instance.get_export(&mut store, name) {
            Some(Extern::Global(global)) => words(&[global.get(&mut store)]),
            Some(Extern::Memory(memory)) => blake3::hash(memory.data(&store)).to_string(),
            Some(Extern::Table(table)) => table.size(&store).to_string(),
            _ => continue,
        };
        store.data_mut().events.push(state);
    }
    Some(store.into_data().events)
}

/// Gives each function the name of one that gets a hook, as `choices` pick.
fn name_as_known(parsed: &mut ParsedModule, choices: &[u8]) {
    for (function, choice) in (parsed.imported_functions..parsed.functions.len() as u32).zip(choices) {
        let fitting = Vec::from_iter(
            HOOKS.all.iter().flat_map(|hook| &hook.patterns).filter(|it| it.fits(parsed, function)),
        );
        parsed.names.push((function, fitting[usize::from(*choice) % fitting.len()].path));
    }
}

/// Waits go to the scheduler, and `--max-memory` takes the place of a shared memory's own maximum.
fn is_meant_to_differ(parsed: &ParsedModule) -> bool {
    let mut operators = (0..parsed.functions.len() as u32).flat_map(|function| parsed.operators(function));
    let is_shared = parsed.memories.iter().any(|memory| memory.shared);
    operators.any(|operator| match operator {
        Operator::MemoryAtomicWait32 { .. } | Operator::MemoryAtomicWait64 { .. } => true,
        Operator::MemoryGrow { .. } => is_shared,
        _ => false,
    })
}

/// Panics if `wasm` is valid and instrumenting spoils it. Gives whether both forms were run and compared.
pub fn check(wasm: &[u8], names: &[u8]) -> bool {
    let mut parsed = match (ParsedModule::parse(wasm), validate(wasm)) {
        (Err(Problem::Imports(_)), _) | (Err(_), Err(_)) => return false,
        (Ok(parsed), Err(_)) => {
            // An invalid module may be refused, but not with a panic.
            _ = rewrite(&parsed, &analyze(&parsed, None).plan, Variant::SingleThreaded, &BTreeMap::new());
            return false;
        }
        (parsed, Ok(())) => parsed.expect("a valid module is read"),
    };
    if parsed.memories.first().is_none_or(|memory| memory.memory64) {
        return false;
    }
    name_as_known(&mut parsed, names);
    let plan = analyze(&parsed, None).plan;
    let watched =
        (0..parsed.functions.len() as u32).step_by(2).map(|function| (function, function)).collect();
    let instrument = |variant| {
        let (instrumented, _) =
            rewrite(&parsed, &plan, variant, &watched).expect("a valid module is rewritten");
        validate(&instrumented).expect("it stays valid");
        instrumented
    };
    let instrumented = instrument(Variant::SingleThreaded);
    parsed.shares_memory().then(|| instrument(Variant::MultiThreaded));
    if !plan.hooks.is_empty() || is_meant_to_differ(&parsed) {
        return false;
    }
    let Ok(original) = Module::new(&ENGINE, wasm) else { return false };
    let instrumented =
        Module::new(&ENGINE, &instrumented).expect("the engine takes it as it took the original");
    let is_private = |it: &wasmtime::ExportType| it.ty().memory().is_none_or(|memory| !memory.is_shared());
    let exports = Vec::from_iter(original.exports().filter(is_private).map(|export| export.name()));
    let (Some(before), Some(after)) = (behaviour(&original, &exports), behaviour(&instrumented, &exports))
    else {
        return false;
    };
    assert_eq!(before, after);
    true
}
