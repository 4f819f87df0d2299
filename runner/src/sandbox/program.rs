//! A guest linked to the sandbox. A run has an instance from the pool until it spawns a thread, and
//! is then begun again with a memory that threads can share.

use super::ending::{self, End};
use super::inputs::Setting;
use super::instance::{self, Exports};
use super::linked::{Latest, Linked, linker};
use super::machine::{Machine, Stop};
use super::seat::{self, Memory, Seat};
use super::threads::Threaded;
use super::{HostError, Run, Test, Watch, interrupt, timer};
use crate::guest::{Guest, OWN_THREADS, Problem, Variant};
use crate::world::World;
use std::cell::RefCell;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use wasmtime::{InstancePre, Module, Store};

/// A guest whose imports are resolved.
pub struct Program {
    pub(super) guest: Guest,
    /// What a command sees as its own name.
    pub(super) name: String,
    /// The imports that nothing provides. Calling one ends the run as unsupported.
    pub unknown_imports: Vec<String>,
    solo: Arc<Solo>,
    threaded: OnceLock<Result<Arc<Threaded>, HostError>>,
}

/// The code of a module for a run that has not spawned.
struct Solo {
    instance: InstancePre<Seat>,
    exports: Exports,
}

impl Linked for Solo {
    fn link(module: &Module) -> wasmtime::Result<Solo> {
        Ok(Solo {
            instance: linker(module, Variant::Solo)?.0.instantiate_pre(module)?,
            exports: Exports::of(module),
        })
    }

    fn module(&self) -> &Module {
        self.instance.module()
    }
}

thread_local! {
    static SOLO: RefCell<Latest<Solo>> = const { Latest::none() };
    static THREADED: RefCell<Latest<Threaded>> = const { Latest::none() };
}

impl Program {
    pub fn link(guest: Guest, name: &str) -> Result<Arc<Program>, Problem> {
        let module = &guest.solo.module;
        let linked = linker(module, Variant::Solo)
            .and_then(|(linker, unknown)| Ok((linker.instantiate_pre(module)?, unknown)));
        let (instance, unknown_imports) = linked.map_err(|error| Problem::Refused(format!("{error:#}")))?;
        let solo = Arc::new(Solo { instance, exports: Exports::of(module) });
        Ok(Arc::new(Program {
            guest,
            name: name.to_owned(),
            unknown_imports,
            solo,
            threaded: OnceLock::new(),
        }))
    }

    pub fn guest(&self) -> &Guest {
        &self.guest
    }

    pub fn with_probes(&self) -> Result<Arc<Program>, Problem> {
        Program::link(self.guest.with_probes()?, &self.name)
    }

    fn threaded(&self) -> Result<&Arc<Threaded>, HostError> {
        let link = || {
            let code = self.guest.shared().map_err(|problem| HostError(problem.clone()))?;
            Threaded::link(&code.module).map(Arc::new).map_err(|error| HostError(error.to_string()))
        };
        self.threaded.get_or_init(link).as_ref().map_err(HostError::clone)
    }

    pub(super) fn run(
        &self,
        setting: Arc<Setting>,
        test: &Test,
        args: Vec<String>,
        mut world: World,
        watch: Watch,
    ) -> Result<Run, HostError> {
        if interrupt::has_halted() {
            return Err(HostError::interrupted());
        }
        timer::keep_ticking()?;
        let machine = |world, watch| {
            Box::new(Machine::new(Arc::clone(&setting), &self.guest, test, args.clone(), world, watch))
        };
        if !self.guest.hooked.threads {
            return ending::conclude(self.run_solo(machine(world, watch)), &self.guest, test);
        }
        let mut echoed = 0;
        // The real machine would not answer a second start as it did the first.
        if !test.spawns.load(Ordering::Relaxed) && !watch.is_real {
            let end = self.run_solo(machine(world, watch.clone()));
            if !matches!(end.result.as_ref().err().and_then(|error| error.downcast_ref()), Some(Stop::Spawns))
            {
                return ending::conclude(end, &self.guest, test);
            }
            echoed = end.machine.streams.written();
            world = end.machine.oracle.into_world();
            test.spawns.fetch_or(world.deviations.is_empty(), Ordering::Relaxed);
        }
        let (threaded, mut machine) = (self.threaded()?, machine(world, watch));
        machine.streams.echoed = echoed;
        // With unwinding, each thread would need a heap for exceptions from the pool too.
        let fits = setting.limits.threads <= OWN_THREADS.into() && !self.guest.hooked.unwinds;
        let copy =
            fits.then(|| THREADED.with_borrow_mut(|it| it.copy_of(threaded, &self.guest.engines))).flatten();
        let threaded = copy.as_deref().unwrap_or(threaded);
        let end = threaded.run(machine, self.guest.initial_memory, self.guest.engines.have_room());
        ending::conclude(end, &self.guest, test)
    }

    fn run_solo(&self, machine: Box<Machine>) -> End {
        let copy = SOLO.with_borrow_mut(|latest| latest.copy_of(&self.solo, &self.guest.engines));
        let solo = copy.as_deref().unwrap_or(&self.solo);
        let mut store = Store::new(solo.module().engine(), Seat::new(machine, 0, None, None));
        store.limiter(|seat| &mut seat.memory_meter);

        let mut globals = None;
        let mut start = || {
            store.data().setting.limits.admit(self.guest.initial_memory)?;
            let instance = solo.instance.instantiate(&mut store)?;
            let mut export = |export: &Option<_>| instance.get_module_export(&mut store, export.as_ref()?);
            let start = export(&solo.exports.start).and_then(|it| it.into_func());
            let start = start.ok_or_else(|| wasmtime::format_err!("`_start` is missing"))?;
            store.data_mut().memory =
                export(&solo.exports.memory).and_then(|it| it.into_memory()).map(Memory::Own);
            globals = Some(instance::prepare(&mut store, instance, &solo.exports, false)?);
            start.typed::<(), ()>(&store)?.call(&mut store, ())
        };
        let result = start();
        seat::digest_memory(&mut store);
        let stack_pointer = globals.and_then(|globals| globals.finish(&mut store));
        End::new(store.into_data().into_machine(), result, stack_pointer)
    }
}
