//! The plan for instrumenting one module: which functions get which hook, and what else is special.

use super::hook::{Hook, Hooks};
use super::writer::Writer;
use crate::wasm::exec::host::host_function::HostFunction;
use crate::wasm::module::functions::{FunctionIndex, FunctionsByPath};
use crate::wasm::module::parsed::ParsedModule;
use ndwasm_kernel::Capability;
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::{BTreeMap, BTreeSet};

/// What a runtime has done to one instruction.
#[derive(Clone, Debug)]
pub enum Mark {
    /// A store of a byte that is to be left out.
    DroppedStore,
    /// The guest refuses itself something when it gets here.
    Refusal(Capability),
    /// This function of the guest's, which takes and gives nothing, is to be called first.
    CallBefore(u32),
}

/// Gives marks by their instructions' offsets. It reads all code, so it is run only if the module is not in the cache.
pub type Marker = Box<dyn Fn(&ParsedModule) -> Vec<(usize, Mark)> + Send + Sync>;

/// Whatever here does not follow from the module alone must be part of the cache's key, in `exec/compile/cached.rs`.
#[derive(Default)]
pub struct Plan {
    pub hooks: BTreeMap<u32, &'static Hook>,
    pub host_functions: &'static [HostFunction],
    /// For wrappers to find their helpers.
    pub functions: FunctionsByPath,
    /// The paths of functions that are there but could not be hooked.
    pub unrecognised: BTreeSet<&'static str>,
    pub markers: Vec<Marker>,
    /// Where the host is told that a block begins.
    pub probes: BTreeSet<CodeAddress>,
    /// How often the allocator's loops go round depends on the layout, which must not move the schedule. So they are not
    /// counted.
    pub allocator: BTreeSet<u32>,
    /// The functions whose atomics are no scheduling points.
    pub without_points: BTreeSet<u32>,
    /// The functions whose atomics work on the runtime's own statics.
    pub runtime: BTreeSet<u32>,
    /// The functions that a run without threads is not expected to call. `left_out.rs` follows their calls. It must be empty
    /// unless the module has a form for threads to fall back on.
    pub unused_when_alone: BTreeSet<u32>,
    /// The addresses of the statics that can change.
    pub statics: std::ops::Range<u32>,
    /// Whether each new frame is compared with the bottom of its thread's stack.
    pub checks_stacks: bool,
    /// Whether its 64-bit memory becomes a 32-bit one, in which bad accesses trap as `memory/narrow.rs` says.
    pub narrows: bool,
    /// The function of the guest's that runs the signal handlers which are due. It takes and gives nothing.
    pub signal_entry: Option<u32>,
    /// The code of a function of the type `i>i` to add to the table, so that a wrapper can start a thread in it.
    pub thread_entry: Option<fn(&mut Writer)>,
}

impl Plan {
    /// Gives each hook the functions that it is for.
    pub fn with_hooks(hooks: &'static Hooks, module: &FunctionIndex) -> Plan {
        let mut plan = Plan { host_functions: &hooks.host_functions, ..Plan::default() };
        let system = module.parsed.system();
        for hook in hooks.all.iter().filter(|hook| hook.system.is_none_or(|only| only == system)) {
            let mut functions = hook.finder.as_ref().map_or_else(Vec::new, |find| find(module));
            for pattern in &hook.patterns {
                for function in pattern.candidates(module) {
                    if pattern.fits(module.parsed, function) && (hook.relies_on)(module) {
                        functions.push(function);
                    } else {
                        plan.unrecognised.insert(pattern.path);
                    }
                }
            }
            if !functions.is_empty() && (hook.only_if)(module) {
                plan.hooks.extend(functions.into_iter().map(|function| (function, hook)));
            }
        }
        plan
    }

    /// Whether the hook of this name is on some function.
    pub fn has(&self, name: &str) -> bool {
        self.hooks.values().any(|hook| hook.name == name)
    }

    pub fn counts_loop_turns(&self, function: u32) -> bool {
        !self.allocator.contains(&function)
    }
}
