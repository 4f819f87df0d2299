//! The instances of a run's threads. Where the module allows it, they are kept for later threads.
//!
//! Each has a store of its own, which keeps its fiber's stack. A store must never have a second instance: the
//! engine would find the shared memory twice when an access is out of bounds, and panic.

use crate::guest::abi;
use crate::sandbox::seat::Seat;
use std::cell::RefCell;
use wasmtime::{Global, Instance, InstancePre, Mutability, Result, Store, Val};

const MOST_KEPT: usize = 16;

pub struct Instances {
    linked: InstancePre<Seat>,
    idle: RefCell<Vec<Slot>>,
}

struct Slot {
    store: Store<Seat>,
    reusable: Option<Reusable>,
}

struct Reusable {
    instance: Instance,
    /// Each mutable global with its first value.
    globals: Vec<(Global, Val)>,
}

/// One thread's store. It goes back even if the thread never ends.
pub struct Lent<'a> {
    slot: Option<Slot>,
    owner: &'a Instances,
}

impl Instances {
    pub fn new(linked: InstancePre<Seat>) -> Instances {
        Instances { linked, idle: RefCell::default() }
    }

    pub fn module(&self) -> &wasmtime::Module {
        self.linked.module()
    }

    pub fn lend(&self, seat: Seat) -> Lent<'_> {
        let mut slot = self.idle.borrow_mut().pop().unwrap_or_else(|| {
            let mut store = Store::new(self.module().engine(), Seat::default());
            store.limiter(|seat| seat);
            Slot { store, reusable: None }
        });
        *slot.store.data_mut() = seat;
        Lent { slot: Some(slot), owner: self }
    }
}

impl Lent<'_> {
    fn slot(&mut self) -> &mut Slot {
        self.slot.as_mut().expect("only `drop` takes it")
    }

    pub fn store(&mut self) -> &mut Store<Seat> {
        &mut self.slot().store
    }

    /// An instance that is like new, and whose start function has run.
    pub async fn start(&mut self) -> Result<Instance> {
        let linked = &self.owner.linked;
        let Slot { store, reusable } = self.slot();
        let instance = match reusable {
            Some(Reusable { instance, globals }) => {
                globals.iter().try_for_each(|(global, first)| global.set(&mut *store, *first))?;
                *instance
            }
            None => {
                let instance = linked.instantiate_async(&mut *store).await?;
                *reusable = Reusable::of(store, instance);
                instance
            }
        };
        if let Some(start) = instance.get_func(&mut *store, abi::START) {
            start.typed::<(), ()>(&*store)?.call_async(store, ()).await?;
        }
        Ok(instance)
    }
}

impl Reusable {
    /// `None` unless the rewriter has exported its globals.
    fn of(store: &mut Store<Seat>, instance: Instance) -> Option<Reusable> {
        let exported = (0..).map_while(|index| {
            let global = instance.get_global(&mut *store, &format!("{}{index}", abi::GLOBAL))?;
            Some(
                (global.ty(&*store).mutability() == Mutability::Var)
                    .then(|| (global, global.get(&mut *store))),
            )
        });
        let globals = Vec::from_iter(exported.flatten());
        (!globals.is_empty()).then_some(Reusable { instance, globals })
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let mut idle = self.owner.idle.borrow_mut();
        let has_room = idle.len() < MOST_KEPT;
        idle.extend(self.slot.take().filter(|slot| has_room && slot.reusable.is_some()));
    }
}
