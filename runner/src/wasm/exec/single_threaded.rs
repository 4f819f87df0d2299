//! Runs a guest that has not spawned a thread, on an instance from a pool.

use super::compile::engine::Engines;
use super::conclude::End;
use super::host::abort::at_limit;
use super::host::host_function::HostFunction;
use super::host::imports::{self, Imports};
use super::instance::{self, Exports};
use super::state::RunState;
use super::store::{Memory, StoreData, with_memory};
use crate::wasm::instrument::abi::Variant;
use crate::wasm::module::width::PointerWidth;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use wasmtime::{AsContextMut, InstancePre, Module, Result, Store};

/// A worker runs faster with a copy of the module in an engine of its own. Making one costs about as much as this many
/// small runs, and one more for each so many bytes of code. It is made once the worker has spent as much on runs, so it
/// never more than doubles their time.
const RUNS_A_COPY: usize = 32;
const BYTES_A_RUN: usize = 32 << 10;
/// Each worker's copy takes as much memory as the module's code.
const LARGEST_COPIED: usize = 64 << 20;

/// A module whose imports are resolved.
pub struct SingleThreaded {
    instance: InstancePre<StoreData>,
    exports: Exports,
    width: PointerWidth,
    of_hooks: &'static [HostFunction],
    /// The imports that nothing provides.
    pub unknown_imports: Vec<String>,
}

/// A worker keeps a copy only of what it ran last, so copies take no more memory as there are more modules.
#[derive(Default)]
struct Latest {
    of: Weak<SingleThreaded>,
    runs: usize,
    copy: Option<Rc<SingleThreaded>>,
}

thread_local! {
    static LATEST: RefCell<Latest> = RefCell::default();
}

impl Latest {
    /// Counts a run of `original`, and gives the copy to run in its place, if there is one by now.
    fn copy_of(&mut self, original: &Arc<SingleThreaded>, engines: &Engines) -> Option<Rc<SingleThreaded>> {
        if !std::ptr::eq(self.of.as_ptr(), Arc::as_ptr(original)) {
            *self = Latest { of: Arc::downgrade(original), runs: 0, copy: None };
        }
        let module = original.instance.module();
        let size = module.image_range().end.addr() - module.image_range().start.addr();
        self.runs += 1;
        if self.runs == RUNS_A_COPY + size / BYTES_A_RUN && size <= LARGEST_COPIED {
            self.copy = engines
                .copy_for_worker(module)
                .and_then(|copy| SingleThreaded::link(&copy, original.width, original.of_hooks).ok())
                .map(Rc::new);
        }
        self.copy.clone()
    }
}

impl SingleThreaded {
    pub fn link(
        module: &Module,
        width: PointerWidth,
        of_hooks: &'static [HostFunction],
    ) -> Result<SingleThreaded> {
        let Imports { linker, unknown } = imports::link(module, width, Variant::SingleThreaded, of_hooks)?;
        Ok(SingleThreaded {
            instance: linker.instantiate_pre(module)?,
            exports: Exports::of(module),
            width,
            of_hooks,
            unknown_imports: unknown,
        })
    }

    pub fn run(self: &Arc<SingleThreaded>, state: Box<RunState>, engines: &Engines) -> End {
        let copy = LATEST.with_borrow_mut(|latest| latest.copy_of(self, engines));
        copy.as_deref().unwrap_or(self).run_here(state)
    }

    fn run_here(&self, state: Box<RunState>) -> End {
        let admitted = state.setup.config.limits.admit(state.guest.initial_memory);
        let mut store = Store::new(self.instance.module().engine(), StoreData::alone(state));
        store.limiter(|data| data);
        let mut globals = None;
        let mut start = || {
            admitted.map_err(at_limit)?;
            let instance = self.instance.instantiate(&mut store)?;
            let mut export = |export: &Option<_>| instance.get_module_export(&mut store, export.as_ref()?);
            let start = export(&self.exports.start).and_then(|it| it.into_func());
            let start = start.ok_or_else(|| wasmtime::format_err!("`_start` is missing"))?;
            store.data_mut().memory =
                export(&self.exports.memory).and_then(|it| it.into_memory()).map(Memory::Own);
            globals = Some(instance::prepare(&mut store, instance, &self.exports)?);
            start.typed::<(), ()>(&store)?.call(&mut store, ())
        };
        let result = start();
        with_memory(store.as_context_mut(), RunState::digest_memory);
        let stack_pointer = globals.and_then(|globals| globals.finish(&mut store));
        End::of_main_thread(store.into_data().into_state(), result, stack_pointer)
    }
}
