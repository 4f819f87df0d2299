//! One run: the virtual machine, its WASI, and its limits.

mod clock;
mod descriptors;
mod ending;
mod environment;
mod fs;
mod hooks;
mod inputs;
mod limits;
mod listing;
mod machine;
mod run;
mod steps;
mod streams;
mod wasi;

pub use fs::{Change, MountError};
pub use inputs::{Inputs, Mount};
pub use limits::{Limit, Limits};
pub use listing::{Entry, ListingError, Test};
pub use run::{Echo, Failure, HostError, Outcome, Run, Watch};
pub use steps::{Compare, Difference, Qualifier, StepId};
pub use streams::Stream;

use crate::guest::{Guest, Problem, abi};
use crate::world::factors::layout;
use crate::world::{Oracle, World};
use inputs::Setting;
use machine::Machine;
use std::sync::Arc;
use wasmtime::{Global, InstancePre, Linker, ModuleExport, Store, Val};

/// A guest with its declared inputs and limits: all that a run needs but a test and a world.
pub struct Sandbox {
    guest: Guest,
    linked: InstancePre<Machine>,
    exports: Exports,
    setting: Arc<Setting>,
    /// The imports that nothing provides. Calling one ends the run as unsupported.
    pub unknown_imports: Vec<String>,
}

struct Exports {
    start: Option<ModuleExport>,
    allocations: Option<ModuleExport>,
    heap: Option<ModuleExport>,
    stack_pointer: Option<ModuleExport>,
}

/// Why a guest cannot be set up with its inputs.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Link(#[from] Problem),
    #[error(transparent)]
    Mount(#[from] MountError),
}

impl Sandbox {
    /// `program` is what a command sees as its own name.
    pub fn new(guest: Guest, program: &str, inputs: Inputs, limits: Limits) -> Result<Sandbox, SetupError> {
        let link = || {
            let mut linker = Linker::new(guest.code.engine());
            wasi::link(&mut linker)?;
            hooks::link(&mut linker)?;
            let unknown = wasi::link_unknown(&mut linker, &guest.code)?;
            wasmtime::Result::<_>::Ok((linker.instantiate_pre(&guest.code)?, unknown))
        };
        let (linked, unknown_imports) = link().map_err(|error| Problem::Refused(format!("{error:#}")))?;
        let export = |name| guest.code.get_export_index(name);
        let exports = Exports {
            start: export("_start"),
            allocations: export(abi::ALLOCATIONS),
            heap: export(abi::HEAP),
            stack_pointer: export(abi::STACK_POINTER),
        };
        let setting = Arc::new(Setting::new(program, inputs, limits, guest.hooked.clone())?);
        Ok(Sandbox { guest, linked, exports, setting, unknown_imports })
    }

    pub fn guest(&self) -> &Guest {
        &self.guest
    }

    pub fn inputs(&self) -> &Inputs {
        &self.setting.inputs
    }

    /// Runs `test` in `world`. The calling thread needs [`Limits::thread_stack`] bytes of stack.
    pub fn run(&self, test: &Test, world: World, watch: Watch) -> Result<Run, HostError> {
        self.run_with(Arc::clone(&self.setting), test, test.arguments(&self.setting), world, watch)
    }

    fn run_with(
        &self,
        setting: Arc<Setting>,
        test: &Test,
        args: Vec<String>,
        world: World,
        watch: Watch,
    ) -> Result<Run, HostError> {
        let oracle = Oracle::new(&test.name, world, watch.trace.clone());
        let epochs = setting.limits.epochs();
        let machine = Machine::new(setting, &test.entry, args, oracle, watch);
        let mut store = Store::new(self.guest.code.engine(), machine);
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
        store.data_mut().memory = instance.get_memory(&mut *store, "memory");

        let oracle = &mut store.data_mut().oracle;
        let questions = [layout::PLACE, layout::CONTENT, layout::ALIGNMENT];
        let watched = questions.into_iter().any(|question| oracle.cares_about(question));
        if let (Some(pointer), Some(top)) = (pointer, self.guest.stack_top) {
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
