//! Runs a guest that has not spawned a thread, on an instance from a pool.

use super::conclude::End;
use super::engine::Engines;
use super::imports::linker;
use super::instance::{self, Exports};
use super::state::Machine;
use super::store as store_data;
use super::store::{Memory, StoreData};
use crate::wasm::guest::Guest;
use crate::wasm::instrument::rewrite::Variant;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use wasmtime::{InstancePre, Module, Result, Store};

/// A copy costs about as much as one small run for each this many bytes of code. It is made once a worker has
/// spent as much on runs, so it never more than doubles their time.
const BYTES_A_RUN: usize = 32 << 10;
const LARGEST_COPIED: usize = 64 << 20;

/// A module whose imports are resolved.
pub struct SingleThreaded {
    instance: InstancePre<StoreData>,
    exports: Exports,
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
        if self.runs == 32 + size / BYTES_A_RUN && size <= LARGEST_COPIED {
            self.copy = engines
                .copy_for_worker(module)
                .and_then(|copy| SingleThreaded::link(&copy).ok())
                .map(Rc::new);
        }
        self.copy.clone()
    }
}

impl SingleThreaded {
    pub fn link(module: &Module) -> Result<SingleThreaded> {
        let (linker, unknown_imports) = linker(module, Variant::SingleThreaded)?;
        Ok(SingleThreaded {
            instance: linker.instantiate_pre(module)?,
            exports: Exports::of(module),
            unknown_imports,
        })
    }

    pub fn run(self: &Arc<SingleThreaded>, machine: Box<Machine>, guest: &Guest) -> End {
        let copy = LATEST.with_borrow_mut(|latest| latest.copy_of(self, &guest.engines));
        copy.as_deref().unwrap_or(self).run_here(machine, guest.initial_memory)
    }

    fn run_here(&self, machine: Box<Machine>, initial_memory: u64) -> End {
        let mut store = Store::new(self.instance.module().engine(), StoreData::new(machine, 0, None, None));
        store.limiter(|store_data| store_data);

        let mut globals = None;
        let mut start = || {
            store.data().setting.limits.admit(initial_memory)?;
            let instance = self.instance.instantiate(&mut store)?;
            let mut export = |export: &Option<_>| instance.get_module_export(&mut store, export.as_ref()?);
            let start = export(&self.exports.start).and_then(|it| it.into_func());
            let start = start.ok_or_else(|| wasmtime::format_err!("`_start` is missing"))?;
            store.data_mut().memory =
                export(&self.exports.memory).and_then(|it| it.into_memory()).map(Memory::Own);
            globals = Some(instance::prepare(&mut store, instance, &self.exports, false)?);
            start.typed::<(), ()>(&store)?.call(&mut store, ())
        };
        let result = start();
        store_data::digest_memory(&mut store);
        let stack_pointer = globals.and_then(|globals| globals.finish(&mut store));
        End::new(store.into_data().into_machine(), result, stack_pointer)
    }
}
