//! Sets a fresh instance's globals for its world, and reads them when it has run.

use super::host::added_calls::note_allocated;
use super::host::host_call::give_stack;
use super::store::{StoreData, collect_work, watch_if_shared};
use super::watching::Watching;
use crate::wasm::instrument::abi;
use ndwasm_kernel::process::table::FIRST_PROCESS;
use ndwasm_model::Requester;
use ndwasm_model::factors::layout;
use wasmtime::{AsContextMut, Global, Instance, Module, ModuleExport, Store, Val};

/// Where stacks are checked, the main thread's ends here. Below it are the spare stack, and then what counts as unmapped.
pub const MAIN_STACK_BOTTOM: u64 = abi::UNMAPPED + (64 << 10);

/// The exports that every run needs. Looking them up by name each time would be a good part of a small run.
pub struct Exports {
    pub start: Option<ModuleExport>,
    pub memory: Option<ModuleExport>,
    globals: [Option<ModuleExport>; 7],
}

/// The globals that are read when the instance has run.
pub struct Globals {
    allocations: Option<Global>,
    stack_pointer: Option<Global>,
}

impl Exports {
    pub fn of(module: &Module) -> Exports {
        let export = |name| module.get_export_index(name);
        let globals = [
            abi::ALLOCATIONS,
            abi::HEAP,
            abi::POINTS,
            abi::STACK_POINTER,
            abi::STACK_BOTTOM,
            abi::WORK,
            abi::WATCHED,
        ]
        .map(export);
        Exports { start: export("_start"), memory: export("memory"), globals }
    }
}

pub fn prepare(
    store: &mut Store<StoreData>,
    instance: Instance,
    exports: &Exports,
) -> wasmtime::Result<Globals> {
    let [allocations, heap, points, stack_pointer, stack_bottom, work_counter, watched] = exports
        .globals
        .each_ref()
        .map(|export| instance.get_module_export(&mut *store, export.as_ref()?)?.into_global());
    let data = store.data_mut();
    (data.work_counter, data.point_countdown) = (work_counter, points);
    let state = data.state();
    let (wants_points, has_threads) = (state.wants_points, state.guest.features.threads);
    let questions = [layout::PLACE, layout::CONTENT, layout::ALIGNMENT];
    let varies_heap = questions.into_iter().any(|question| state.system.kernel.oracle.cares_about(question));
    let Watching { while_alone, among_threads } = state.watching;
    data.watch_when_shared =
        watched.filter(|_| among_threads != while_alone).map(|global| (global, among_threads));
    data.os().thread.point_countdown = (wants_points && has_threads).into();
    let thread = data.thread;
    if data.os().is_main_thread() {
        set_address(store, stack_bottom, MAIN_STACK_BOTTOM)?;
        prepare_main_thread(store, stack_pointer)?;
    } else if let Some(started) = data.state().started.get(&thread).copied() {
        note_allocated(
            &mut data.os(),
            started.stack_bottom,
            started.stack_top.saturating_sub(started.stack_bottom),
        );
        set_address(store, stack_bottom, started.stack_bottom)?;
        set_address(store, stack_pointer, started.stack_top)?;
    }
    for (global, value, is_wanted) in [
        (heap, abi::Heap::Varied as i32, varies_heap),
        (points, 1, wants_points),
        (watched, while_alone, while_alone != 0),
    ] {
        if let (Some(global), true) = (global, is_wanted) {
            global.set(&mut *store, Val::I32(value))?;
        }
    }
    watch_if_shared(store.as_context_mut())?;
    Ok(Globals { allocations, stack_pointer })
}

/// Moves the stack as the world says. That is the last choice before a test runner's code, which makes none.
fn prepare_main_thread(store: &mut Store<StoreData>, stack_pointer: Option<Global>) -> wasmtime::Result<()> {
    let data = store.data_mut();
    let offset = layout::stack_offset(&mut data.os().kernel.oracle) + data.os().process.stack_offset();
    if data.state().starts_in_test_runner && data.os().process.index == FIRST_PROCESS {
        data.os().set_requester(Requester::RUNTIME);
    }
    give_stack(store.as_context_mut());
    if let Some((pointer, top)) = stack_pointer.and_then(|it| Some((it, address(store, it)?))) {
        // No more than a sixteenth of a small stack is given up, and it stays aligned to 16 bytes.
        set_address(store, Some(pointer), top - u64::from(offset).min(top / 256 * 16))?;
    }
    Ok(())
}

/// The value of a global that is as wide as a pointer.
fn address(store: &mut Store<StoreData>, global: Global) -> Option<u64> {
    let value = global.get(store);
    value.i32().map(|it| u64::from(it as u32)).or(value.i64().map(|it| it as u64))
}

fn set_address(store: &mut Store<StoreData>, global: Option<Global>, address: u64) -> wasmtime::Result<()> {
    let value = store
        .data_mut()
        .state()
        .guest
        .features
        .width
        .pick(Val::I32(address as i32), Val::I64(address as i64));
    global.map_or(Ok(()), |global| global.set(store, value))
}

impl Globals {
    /// Counts the instance's allocations and work, and gives its stack pointer.
    pub fn finish(self, store: &mut Store<StoreData>) -> Option<u64> {
        collect_work(&mut *store);
        let count = self.allocations.and_then(|global| global.get(&mut *store).i64());
        store.data_mut().state().allocations += count.unwrap_or(0) as u64;
        address(store, self.stack_pointer?)
    }
}
