//! The host calls of threads. Each only tells the scheduler, and [`Call::Switch`] then does what it decided.

use super::multi_threaded::hand_over;
use super::state::{Machine, Stop};
use super::store::{Memory, StoreData, host_call};
use crate::wasm::instrument::abi;
use crate::wasm::instrument::abi::{Call, MODULE, Touch};
use crate::wasm::instrument::rewrite::Variant;
use crate::wasm::kernel::limits::Limit;
use crate::wasm::kernel::sched::scheduler::{Context, Woken};
use crate::wasm::kernel::trace::access_log::AccessKind;
use crate::wasm::kernel::work;
use wasmtime::{Caller, Linker, Result};
use wiggle::{GuestPtr, GuestType};

/// How many reports of work a run gets to end well, once a thread has panicked.
const WORK_AFTER_PANIC: u32 = 64;

macro_rules! context {
    ($machine:ident) => {
        &mut Context { oracle: &mut $machine.oracle, clock: &mut $machine.clock }
    };
}

impl Machine {
    fn may_switch(&self) -> bool {
        self.scheduler.has_spawned() && !self.is_sealed()
    }

    /// Does what the scheduler is told, and notes it in the access_log as the doing of the thread that asked.
    fn schedule(&mut self, kind: AccessKind, key: u32, decide: impl FnOnce(&mut Machine)) {
        let actor = self.actor();
        self.scheduler.deviated = false;
        decide(self);
        self.access_log.note(actor, kind, key.into(), self.scheduler.deviated);
    }

    /// The guest is about to touch `address`. Gives whether another thread is to run first.
    fn point(&mut self, address: u32, touch: u32) -> bool {
        let me = self.scheduler.current;
        if self.scheduler.me().is_quiet || self.is_panicking() || self.is_sealed() {
            return false;
        }
        let writes = touch == Touch::Write as u32 || touch == Touch::RuntimeWrite as u32;
        let is_touch = address == abi::FILES as u32 || self.setting.features.statics.contains(&address);
        if is_touch && self.oracle.requester.is_test {
            self.access_set.touch(address, writes, touch >= Touch::RuntimeRead as u32);
        }
        self.schedule(if writes { AccessKind::Write } else { AccessKind::Read }, address, |machine| {
            if is_touch {
                machine.driver.touch(&mut machine.scheduler, &mut machine.clock);
            }
            if machine.scheduler.has_spawned() && machine.scheduler.current == me {
                machine.scheduler.point(context!(machine), address, writes);
            }
        });
        self.scheduler.current != me
    }

    /// Waits for a notification at `address`, for a time, or for the first of both.
    pub fn rest(&mut self, address: Option<u32>, nanos: Option<u64>) -> std::result::Result<(), Stop> {
        self.clock.note_block();
        if !self.scheduler.has_spawned() {
            self.scheduler.me().woken = Woken::TimedOut;
            self.clock.sleep(&mut self.oracle, nanos.ok_or(Stop::Deadlock)?);
            return Ok(());
        }
        let until = nanos.map(|nanos| self.clock.deadline(&mut self.oracle, nanos));
        self.schedule(
            if until.is_some() { AccessKind::Sleep } else { AccessKind::Wait },
            address.unwrap_or(0),
            |machine| {
                machine.scheduler.rest(context!(machine), address, until);
            },
        );
        Ok(())
    }

    pub fn yield_now(&mut self) {
        if self.may_switch() {
            self.scheduler.yield_now(context!(self));
        }
    }

    pub fn end_thread(&mut self) {
        self.schedule(AccessKind::Wait, 0, |machine| machine.scheduler.end_thread(context!(machine)));
        self.access_log.skip_stack();
        // A thread that has ended has no stack to show a choice at.
        self.oracle.take_traced();
    }

    fn spawn(&mut self, argument: u32) -> Result<u32> {
        let limit = self.setting.limits.threads;
        if self.scheduler.others().count() as u64 + 1 >= limit {
            return Err(Limit::Threads(limit).into());
        }
        self.clock.note_block();
        self.work.threads += 1;
        let is_quiet = self.setting.features.thread_bodies && !self.driver.is_starting();
        Ok(self.scheduler.spawn(&mut self.oracle, argument, is_quiet) as u32)
    }
}

fn wait<T: GuestType + PartialEq>(
    mut caller: Caller<'_, StoreData>,
    address: u32,
    expected: T,
    timeout: i64,
    offset: u32,
) -> Result<()> {
    host_call(&mut caller, |machine, memory| {
        let address = address.saturating_add(offset);
        let found = memory.read(GuestPtr::<T>::new(address));
        if found.map_err(|error| Stop::Trap(format!("it waited on a bad address: {error}")))? != expected {
            machine.scheduler.me().woken = Woken::NotEqual;
            return Ok(());
        }
        Ok(machine.rest(Some(address), u64::try_from(timeout).ok())?)
    })
}

pub fn link(linker: &mut Linker<StoreData>, variant: Variant) -> Result<()> {
    type Called<'a> = Caller<'a, StoreData>;
    linker.func_wrap(MODULE, Call::Wait32.name(), wait::<u32>)?;
    linker.func_wrap(MODULE, Call::Wait64.name(), wait::<u64>)?;
    linker.func_wrap(MODULE, Call::Woken.name(), |mut caller: Called| {
        caller.data_mut().scheduler.me().woken as u32
    })?;
    linker.func_wrap(
        MODULE,
        Call::Notify.name(),
        |mut caller: Called, address: u32, most: u32, offset: u32| {
            host_call(&mut caller, |machine, _| {
                Ok(machine.scheduler.notify(&mut machine.oracle, address.saturating_add(offset), most))
            })
        },
    )?;
    linker.func_wrap(MODULE, Call::Point.name(), |mut caller: Called, address: u32, touch: u32| {
        host_call(&mut caller, |machine, _| {
            machine.scheduler.points += 1;
            Ok((u32::from(machine.point(address, touch)), machine.scheduler.stride()))
        })
    })?;
    linker.func_wrap(MODULE, Call::Worked.name(), |mut caller: Called| {
        work::collect(&mut caller);
        host_call(&mut caller, |machine, _| {
            machine.check_work()?;
            machine.clock.work += 1;
            if let Some(work) = &mut machine.scheduler.work_since_panic {
                *work += 1;
                if *work > WORK_AFTER_PANIC {
                    return Err(Stop::Deadlock.into());
                }
            }
            if machine.may_switch() {
                machine.scheduler.worked(context!(machine), abi::TURNS as u64);
            }
            Ok(())
        })
    })?;
    linker.func_wrap(MODULE, Call::Quiet.name(), |mut caller: Called, is_quiet: u32| {
        u32::from(std::mem::replace(&mut caller.data_mut().scheduler.me().is_quiet, is_quiet != 0))
    })?;
    linker.func_wrap(MODULE, Call::Grow.name(), |mut caller: Called, more: u32| {
        match caller.data().memory.clone() {
            Some(Memory::Shared(memory)) => caller.data_mut().memory_meter.grow_shared(&memory, more),
            _ => -1,
        }
    })?;
    linker.func_wrap("wasi", "thread-spawn", move |mut caller: Called, argument: u32| match variant {
        Variant::SingleThreaded => Err(Stop::Spawns.into()),
        Variant::Shared => host_call(&mut caller, |machine, _| machine.spawn(argument)),
    })?;
    match variant {
        Variant::SingleThreaded => linker.func_wrap(MODULE, Call::Switch.name(), || ())?,
        Variant::Shared => {
            linker.func_wrap_async(MODULE, Call::Switch.name(), |caller: Called, (): ()| {
                Box::new(hand_over(caller))
            })?
        }
    };
    Ok(())
}
