//! A guest linked to the sandbox, and the life of one instance of it.

use super::inputs::Setting;
use super::machine::{self, Machine};
use super::{HostError, Run, Test, Watch, ending, hooks, threads, wasi};
use crate::guest::{Guest, Problem, abi};
use crate::world::factors::layout;
use crate::world::{Oracle, World};
use std::sync::Arc;
use wasmtime::{Global, InstancePre, Linker, ModuleExport, Store, Val};

/// A guest whose imports are resolved.
pub struct Program {
    pub(super) guest: Guest,
    /// What a command sees as its own name.
    pub(super) name: String,
    /// The imports that nothing provides. Calling one ends the run as unsupported.
    pub unknown_imports: Vec<String>,
    linked: InstancePre<Machine>,
    exports: Exports,
}

struct Exports {
    start: Option<ModuleExport>,
    memory: Option<ModuleExport>,
    allocations: Option<ModuleExport>,
    heap: Option<ModuleExport>,
    stack_pointer: Option<ModuleExport>,
}

impl Program {
    pub fn link(guest: Guest, name: &str) -> Result<Arc<Program>, Problem> {
        let link = || {
            let mut linker = Linker::new(guest.code.engine());
            wasi::link(&mut linker)?;
            hooks::link(&mut linker)?;
            threads::link(&mut linker)?;
            let unknown = wasi::link_unknown(&mut linker, &guest.code)?;
            wasmtime::Result::<_>::Ok((linker.instantiate_pre(&guest.code)?, unknown))
        };
        let (linked, unknown_imports) = link().map_err(|error| Problem::Refused(format!("{error:#}")))?;
        let export = |name| guest.code.get_export_index(name);
        let exports = Exports {
            start: export("_start"),
            memory: export("memory"),
            allocations: export(abi::ALLOCATIONS),
            heap: export(abi::HEAP),
            stack_pointer: export(abi::STACK_POINTER),
        };
        Ok(Arc::new(Program { guest, name: name.to_owned(), unknown_imports, linked, exports }))
    }

    pub(super) fn run(
        &self,
        setting: Arc<Setting>,
        test: &Test,
        args: Vec<String>,
        world: World,
        watch: Watch,
    ) -> Result<Run, HostError> {
        let oracle = Oracle::new(&test.name, world, watch.trace.clone());
        let epochs = setting.limits.epochs();
        let mut store =
            Store::new(self.guest.code.engine(), Machine::new(setting, &test.entry, args, oracle, watch));
        store.limiter(|machine| &mut machine.memory_meter);
        store.set_epoch_deadline(epochs);
        let mut stack_pointer = None;
        let result = self.start(&mut store, &mut stack_pointer);
        machine::digest_memory(&mut store);
        let stack_pointer = stack_pointer.and_then(|global| global.get(&mut store).i32());
        ending::conclude(
            store.into_data(),
            &self.guest,
            &test.entry,
            result,
            stack_pointer.map(|it| it as u32),
        )
    }

    fn start(&self, store: &mut Store<Machine>, stack_pointer: &mut Option<Global>) -> wasmtime::Result<()> {
        store.data().setting.limits.admit(self.guest.initial_memory)?;
        let instance = self.linked.instantiate(&mut *store)?;
        let mut export = |export: &Option<_>| instance.get_module_export(&mut *store, export.as_ref()?);
        let start = export(&self.exports.start).and_then(|it| it.into_func());
        let start = start.ok_or_else(|| wasmtime::format_err!("`_start` is missing"))?;
        let [allocations, heap, pointer] =
            [&self.exports.allocations, &self.exports.heap, &self.exports.stack_pointer]
                .map(|global| export(global).and_then(|it| it.into_global()));
        *stack_pointer = pointer;
        store.data_mut().memory = export(&self.exports.memory).and_then(|it| it.into_memory());

        let oracle = &mut store.data_mut().oracle;
        let questions = [layout::PLACE, layout::CONTENT, layout::ALIGNMENT];
        let watched = questions.into_iter().any(|question| oracle.cares_about(question));
        if let (Some(pointer), Some(top)) = (pointer, self.guest.stack_top) {
            // No more than a sixteenth of a small stack is given up.
            let offset = layout::stack_offset(oracle).min(top / 256 * 16);
            machine::locate_choices(&mut *store);
            pointer.set(&mut *store, Val::I32((top - offset) as i32))?;
        }
        if let (Some(heap), true) = (heap, watched) {
            heap.set(&mut *store, Val::I32(abi::Heap::Watched as i32))?;
        }
        store.data_mut().await_test();

        let result = start.typed::<(), ()>(&*store)?.call(&mut *store, ());
        let count = allocations.and_then(|global| global.get(&mut *store).i64());
        store.data_mut().allocations = count.unwrap_or(0) as u64;
        result
    }
}
