//! Sets a fresh instance's globals for its world, and reads them when it has run.

use super::store as store_data;
use super::store::StoreData;
use crate::wasm::instrument::abi;
use crate::wasm::kernel::work;
use ndwasm_model::factors::layout;
use wasmtime::{Global, Instance, Module, ModuleExport, Store, Val};

/// The exports that every run looks up.
pub struct Exports {
    pub start: Option<ModuleExport>,
    pub memory: Option<ModuleExport>,
    globals: [Option<ModuleExport>; 5],
}

pub struct Globals {
    allocations: Option<Global>,
    stack_pointer: Option<Global>,
}

impl Exports {
    pub fn of(module: &Module) -> Exports {
        let export = |name| module.get_export_index(name);
        let globals = [abi::ALLOCATIONS, abi::HEAP, abi::POINTS, abi::STACK_POINTER, abi::WORK].map(export);
        Exports { start: export("_start"), memory: export("memory"), globals }
    }
}

pub fn prepare(
    store: &mut Store<StoreData>,
    instance: Instance,
    exports: &Exports,
    has_threads: bool,
) -> wasmtime::Result<Globals> {
    let [allocations, heap, points, stack_pointer, work_counter] = exports
        .globals
        .each_ref()
        .map(|export| instance.get_module_export(&mut *store, export.as_ref()?)?.into_global());
    let store_data = store.data_mut();
    store_data.work_counter = work_counter;
    let wants_points = has_threads || store_data.access_set.is_kept() || store_data.access_log.is_kept();
    let questions = [layout::PLACE, layout::CONTENT, layout::ALIGNMENT];
    let watches_heap = questions.into_iter().any(|question| store_data.oracle.cares_about(question));
    if store_data.thread == 0 {
        let offset = layout::stack_offset(&mut store_data.oracle);
        store_data.await_test();
        store_data::locate(&mut *store);
        if let Some((pointer, top)) =
            stack_pointer.and_then(|it| Some((it, it.get(&mut *store).i32()? as u32)))
        {
            // No more than a sixteenth of a small stack is given up.
            pointer.set(&mut *store, Val::I32((top - offset.min(top / 256 * 16)) as i32))?;
        }
    }
    for (global, value, is_wanted) in
        [(heap, abi::Heap::Watched as i32, watches_heap), (points, 1, wants_points)]
    {
        if let (Some(global), true) = (global, is_wanted) {
            global.set(&mut *store, Val::I32(value))?;
        }
    }
    Ok(Globals { allocations, stack_pointer })
}

impl Globals {
    /// Counts the instance's allocations and work, and gives its stack pointer.
    pub fn finish(self, store: &mut Store<StoreData>) -> Option<u32> {
        work::collect(&mut *store);
        let count = self.allocations.and_then(|global| global.get(&mut *store).i64());
        store.data_mut().allocations += count.unwrap_or(0) as u64;
        Some(self.stack_pointer?.get(store).i32()? as u32)
    }
}
