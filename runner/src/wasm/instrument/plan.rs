//! Finds the functions of a module that get a hook, and says what could not be features.

use super::hook::{ALLOCATOR, Capability, Hook, KNOWN, Known, RUNTIME, THREAD_KEYS};
use crate::wasm::module::names;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::runtimes::go::program as go;
use crate::wasm::runtimes::rust::descriptors::Descriptor;
use crate::wasm::runtimes::rust::hash_keys::Keys;
use crate::wasm::runtimes::rust::layouts::Layouts;
use crate::wasm::runtimes::rust::{descriptors as libtest, refusals};
use crate::wasm::runtimes::sdk::markers as sdk;
use ndwasm_model::Factor;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;
use wasmparser::Operator;

/// A module with this few functions was written by hand, and has no library to recognise.
const HANDWRITTEN: usize = 16;

/// What the sandbox can rely on in an instrumented module.
#[derive(Clone, Debug, Default)]
pub struct Features {
    /// Each read of a variable reaches the host.
    pub variables: bool,
    /// Each panic reaches the host.
    pub panics: bool,
    /// Panics unwind, so the guest can catch them.
    pub unwinds: bool,
    /// It was built for threads.
    pub threads: bool,
    /// std's code round a thread's own is told from that.
    pub thread_bodies: bool,
    /// The host can run a second test on a thread of its own.
    pub beside: bool,
    /// Where the main thread's thread-locals are, and the statics that can change, but for libc's.
    pub thread_locals: Range<u32>,
    pub statics: Range<u32>,
    /// The host can run one test without libtest.
    pub tests: bool,
    /// The table slots of the `get` methods of panic payloads.
    pub payload_getters: Vec<u32>,
    /// What its own tables say, if it is a Go program.
    pub go: Option<Arc<go::Program>>,
    pub layouts: Layouts,
    /// What ndwasm cannot see in this module, in words for the user.
    pub gaps: Vec<String>,
}

/// The plan for instrumenting one module. What in it does not follow from the module alone has to be in the
/// recipe that `code.rs` gives the cache.
pub struct Hooks {
    pub by_function: BTreeMap<u32, Hook>,
    pub keys: Keys,
    /// Where the host is told that a block begins.
    pub probes: BTreeSet<crate::wasm::module::symbols::CodeAddress>,
    /// The instructions that refuse a call, by their offsets in the module.
    pub refusals: BTreeMap<usize, Capability>,
    pub allocator: BTreeSet<u32>,
    /// In Rust's modules, libc's atomics are the insides of what std's already stand for.
    pub without_points: BTreeSet<u32>,
    pub runtime: BTreeSet<u32>,
    pub helpers: Helpers,
    pub coverage: Features,
}

/// Functions of the module that hooks call.
#[derive(Clone, Copy)]
pub struct Helpers {
    pub malloc: Option<u32>,
    pub free: Option<u32>,
    /// Rust's global allocator.
    pub rust_alloc: Option<u32>,
    pub payload_as_str: Option<u32>,
    pub pthread_create: Option<u32>,
}

/// Tells whether a stretch of the code section has code of a library inlined.
pub type HasCodeOf<'a> = &'a dyn Fn(Range<usize>, &str) -> bool;

struct Index<'a> {
    has_code_of: HasCodeOf<'a>,
    parsed: &'a ParsedModule<'a>,
    by_path: HashMap<String, Vec<u32>>,
}

impl Index<'_> {
    fn named(&self, path: &str) -> &[u32] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    fn one(&self, path: &str, signature: &str) -> Option<u32> {
        self.named(path).iter().copied().find(|it| self.parsed.signature(*it) == signature)
    }

    fn matching(&self, keep: impl Fn(&str) -> bool) -> BTreeSet<u32> {
        self.by_path.iter().filter(|(path, _)| keep(path)).flat_map(|(_, all)| all).copied().collect()
    }

    fn calls(&self, caller: u32, path: &str) -> bool {
        self.parsed.operators(caller).any(|operator| {
            matches!(operator, Operator::Call { function_index } if self.named(path).contains(&function_index))
        })
    }

    fn applies(&self, known: &Known, function: u32) -> bool {
        let symbol = || self.parsed.names.iter().find(|(index, _)| *index == function).map(|it| it.1);
        known.of.is_none_or(|part| symbol().is_some_and(|symbol| names::readable(symbol).contains(part)))
            && known.calls.iter().all(|callee| self.calls(function, callee))
            && known.beside.is_none_or(|name| self.by_path.keys().any(|path| path.starts_with(name)))
            && known.made_for.is_none_or(|item| match symbol().filter(|symbol| symbol.starts_with("_R")) {
                Some(symbol) => names::readable(symbol).contains(item),
                None => self.parsed.body(function).is_some_and(|body| {
                    let (code, start) = (body.range(), self.parsed.code_start);
                    (self.has_code_of)(
                        code.start - start..code.end - start,
                        item.split("::").next().unwrap_or(item),
                    )
                }),
            })
    }

    fn layouts(&self) -> Layouts {
        let flushes = self.matching(|path| {
            ["std::", "alloc::"].iter().any(|it| path.starts_with(it)) && path.ends_with("::flush")
        });
        let droppers = self.matching(|path| path.starts_with("core::ptr::drop_"));
        let drops_bytes = |name: String| {
            name.ends_with("<alloc::string::String>") || name.ends_with("<alloc::vec::Vec<u8>>")
        };
        let drops =
            self.parsed.names.iter().filter(|(function, symbol)| {
                droppers.contains(function) && drops_bytes(names::readable(symbol))
            });
        Layouts::probe(self.parsed, &flushes, &drops.map(|(function, _)| *function).collect())
    }
}

impl Hooks {
    pub fn find(parsed: &ParsedModule, tests: Option<&[Descriptor]>, has_code_of: HasCodeOf) -> Hooks {
        let mut index = Index { parsed, has_code_of, by_path: HashMap::new() };
        for (function, symbol) in &parsed.names {
            if parsed.body(*function).is_some() {
                index.by_path.entry(names::path(&names::readable(symbol))).or_default().push(*function);
            }
        }
        let helpers = Helpers {
            malloc: index.one("malloc", "i>i"),
            free: index.one("free", "i>"),
            rust_alloc: ["__rustc::__rust_alloc", "__rust_alloc"]
                .iter()
                .find_map(|path| index.one(path, "ii>i")),
            pthread_create: index.one("__pthread_create", "iiii>i").or(index.one("pthread_create", "iiii>i")),
            payload_as_str: index.one("std::panicking::payload_as_str", "iii>"),
        };
        let mut by_function = BTreeMap::new();
        let mut changed = BTreeSet::new();
        for known in KNOWN {
            let functions = match known.path.strip_suffix('*') {
                Some(start) => index.matching(|path| path.starts_with(start)),
                None => index.named(known.path).iter().copied().collect(),
            };
            for function in functions.iter().filter(|it| index.applies(known, **it)) {
                if known.signature == "*" || parsed.signature(*function) == known.signature {
                    by_function.insert(*function, known.hook);
                } else {
                    changed.insert(known.path);
                }
            }
        }
        let layouts = index.layouts();
        let lacks_layout = |hook: &Hook| match hook {
            Hook::TempDir | Hook::HomeDir => layouts.vec.is_none(),
            Hook::Cpus => layouts.io_ok.is_none(),
            _ => false,
        };
        for (_, hook) in by_function.extract_if(.., |_, hook| lacks_layout(hook)) {
            changed.extend(KNOWN.iter().find(|known| known.hook == hook).map(|known| known.path));
        }
        retain_workable(&mut by_function, &index, helpers);
        let mut forgetful = key_fillers(&index, |function| index.calls(function, THREAD_KEYS));
        if index.named(THREAD_KEYS).is_empty() {
            forgetful = key_fillers(&index, |function| has_inlined_draw(parsed, function));
            by_function.extend(forgetful.iter().map(|function| (*function, Hook::Within(Factor::Hash))));
        }

        let main = tests.and_then(|tests| libtest::entry(parsed, tests));
        by_function.extend(sdk::calls(parsed).map(|function| (function, Hook::Sdk)));
        by_function.extend(main.map(|function| (function, Hook::TestMain)));
        let of_go = parsed.go.iter().flat_map(|go| go.hooks(parsed));
        by_function.extend(of_go.map(|(function, event)| (function, Hook::Go(event))));

        let has = |hook| by_function.values().any(|found| *found == hook);
        let getters =
            index.matching(|path| path.contains("Payload::get") || path.ends_with("RewrapBox::get"));
        let slots =
            parsed.table.iter().filter(|(_, it)| getters.contains(it) && parsed.signature(**it) == "ii>");
        let coverage = Features {
            variables: has(Hook::Getenv) || has(Hook::Environ),
            panics: has(Hook::Panic) && has(Hook::Throw) && helpers.payload_as_str.is_some(),
            unwinds: !parsed.tags.is_empty(),
            threads: parsed.shares_memory(),
            thread_bodies: has(Hook::ThreadBody),
            beside: parsed.shares_memory()
                && main.is_some()
                && helpers.pthread_create.is_some()
                && parsed.tables.len() == 1,
            thread_locals: parsed.thread_locals.clone(),
            statics: statics(&index),
            tests: main.is_some(),
            go: parsed.go.clone(),
            layouts,
            payload_getters: slots.map(|(slot, _)| *slot).collect(),
            gaps: gaps(&index, &changed, has(Hook::Malloc), has(Hook::HashKeys) || !forgetful.is_empty()),
        };
        let allocator = index.matching(|path| ALLOCATOR.contains(&path));
        let (rust, other): (Vec<_>, Vec<_>) =
            parsed.names.iter().partition(|(_, symbol)| names::is_rust(symbol));
        let is_libc = |symbol: &str| {
            symbol.starts_with("__") || symbol.starts_with("pthread_") || symbol.starts_with("wasi_thread")
        };
        let libc = other
            .into_iter()
            .filter(|(_, symbol): &(u32, &str)| !rust.is_empty() && is_libc(symbol))
            .map(|(function, _)| function);
        let without_points = libc.chain(allocator.iter().copied()).collect();
        let runtime = index.matching(|path| RUNTIME.iter().any(|start| path.starts_with(start)));
        Hooks {
            probes: BTreeSet::new(),
            refusals: if parsed.go.is_some() { BTreeMap::new() } else { refusals::find(parsed) },
            allocator,
            without_points,
            runtime,
            keys: Keys { fillers: forgetful, draws: index.named(THREAD_KEYS).to_vec() },
            by_function,
            helpers,
            coverage,
        }
    }

    /// How often the allocator goes round depends on the layout, which must not move the schedule.
    pub fn counts_turns(&self, function: u32) -> bool {
        !self.allocator.contains(&function)
    }
}

/// Drops the hooks that lack something that they need in the module.
fn retain_workable(by_function: &mut BTreeMap<u32, Hook>, index: &Index, helpers: Helpers) {
    let has = |hook| by_function.values().any(|found| *found == hook);
    let heap = helpers.malloc.is_some() && helpers.free.is_some();
    // A block is set off from its aligned start, which only holds if all three see it, and if the
    // allocator below them aligns every block.
    let alignment = heap
        && [Hook::RustAlloc, Hook::RustDealloc, Hook::RustRealloc].into_iter().all(has)
        && !index.named("dlmalloc").is_empty();
    // C code that names `environ` reads it without a call.
    let variables =
        helpers.malloc.is_some() && index.named("__wasilibc_initialize_environ_eagerly").is_empty();
    let stack = index.parsed.stack_pointer().is_some();
    by_function.retain(|_, hook| match hook {
        Hook::Malloc | Hook::Calloc | Hook::Realloc | Hook::Free => heap,
        Hook::PosixMemalign | Hook::AlignedAlloc | Hook::FindPath => heap,
        Hook::RustAlloc | Hook::RustDealloc | Hook::RustRealloc => alignment,
        Hook::Getenv | Hook::Environ => variables,
        Hook::TempDir | Hook::HomeDir => helpers.rust_alloc.or(helpers.malloc).is_some(),
        Hook::Throw | Hook::Sealed => stack,
        Hook::Spawn | Hook::Join | Hook::ThreadBody => index.parsed.shares_memory(),
        Hook::Needs(Capability::Thread) => !index.parsed.shares_memory(),
        _ => true,
    });
}

/// The copies of the function that fills std's thread-local hash keys, in optimised code.
///
/// It has one byte to store, its state. One that stores another, or that counts a key up, belongs
/// to a thread-local of the user's with the making of a map inlined, and must keep its state.
fn key_fillers(index: &Index, draws: impl Fn(u32) -> bool) -> BTreeSet<u32> {
    let mut functions = index.matching(|path| path.starts_with("std::sys::thread_local::"));
    functions.retain(|function| {
        let mut stored = BTreeSet::new();
        for operator in index.parsed.operators(*function) {
            match operator {
                Operator::I32Store8 { memarg } => _ = stored.insert(memarg.offset),
                Operator::I64Add => return false,
                _ => {}
            }
        }
        stored.len() == 1 && draws(*function)
    });
    functions
}

/// LTO inlines std's draw, which then shows only by the message with which it would fail.
fn has_inlined_draw(parsed: &ParsedModule, function: u32) -> bool {
    const MESSAGE: &[u8] = b"failed to generate random data";
    parsed.operators(function).any(|operator| {
        matches!(operator, Operator::I32Const { value } if parsed.read(value as u32, MESSAGE.len() as u32) == Some(MESSAGE))
    })
}

/// From the last data segment, past those that start as zeros, to the allocator's own. libc is linked
/// last, so its statics come last.
fn statics(index: &Index) -> Range<u32> {
    const LARGEST: u32 = 16 << 20;
    let Some((start, bytes)) = index.parsed.data.iter().max_by_key(|(address, _)| *address) else {
        return 0..0;
    };
    let data_end = start.saturating_add(bytes.len() as u32);
    let loads = index.named("dlmalloc").iter().flat_map(|function| index.parsed.operators(*function));
    let offsets = loads.filter_map(|it| {
        if let Operator::I32Load { memarg } = it { u32::try_from(memarg.offset).ok() } else { None }
    });
    let end = offsets.filter(|offset| *offset >= data_end).min().unwrap_or(data_end);
    *start
        ..end
            .min(start.saturating_add(LARGEST))
            .min(u32::try_from(index.parsed.initial_memory()).unwrap_or(u32::MAX))
}

fn gaps(index: &Index, changed: &BTreeSet<&str>, heap: bool, keys: bool) -> Vec<String> {
    let parsed = index.parsed;
    if parsed.bodies.len() <= HANDWRITTEN || parsed.go.is_some() {
        return Vec::new();
    }
    if parsed.names.len() < parsed.bodies.len() / 2 {
        return vec![
            "its function names are stripped, so hash keys count as `random`, heap addresses are not \
             varied, and `temp_dir` and `process::id` do not work; build it without `strip`"
                .to_owned(),
        ];
    }
    let mut gaps = Vec::new();
    let is_rust = parsed.names.iter().any(|(_, symbol)| names::is_rust(symbol));
    if !changed.is_empty() && is_rust {
        let list = Vec::from_iter(changed.iter().map(|path| format!("`{path}`"))).join(", ");
        gaps.push(format!("its std is not recognised in full ({list}); build it without LTO"));
    }
    let draws = parsed.imports.iter().any(|import| import.name == "random_get");
    let has_maps = !index.matching(|path| path.starts_with("hashbrown::raw::")).is_empty();
    if draws && has_maps && !keys {
        gaps.push(
            "std's source of hash keys is not recognised, so they may count as `random`; build it without LTO"
                .to_owned(),
        );
    }
    let grows = |function| parsed.operators(function).any(|it| matches!(it, Operator::MemoryGrow { .. }));
    if !heap && (0..parsed.functions.len() as u32).any(grows) {
        gaps.push("its allocator is not recognised, so heap addresses are not varied".to_owned());
    }
    gaps
}
