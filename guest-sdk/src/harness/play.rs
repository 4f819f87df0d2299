//! Takes steps: calls each action, keeps what it makes, and shows the host all that can be seen.

use super::pools::{Call, Pools, Slot, Snapshot};
use super::{tell, Act, Action, Fail, Gave, Harness, Param, Role};
use crate::host;
use crate::wire::script::{Breach, Event, Script, Step};
use crate::wire::{Request, Writer};
use std::cell::RefCell;

pub struct Player<'a> {
    pub harness: &'a Harness,
    pub script: &'a Script,
    pub pools: Pools,
    /// The pools after the last step, and as they were before that.
    pub now: Snapshot,
    pub before: Snapshot,
    /// What the action wrote, and what it or its reference wrote when called again.
    pub result: Writer,
    pub second: Writer,
    /// The steps so far, each with whether its result was stored.
    taken: Vec<(Step, bool)>,
    guarding: Option<&'a str>,
}

impl<'a> Player<'a> {
    pub fn new(harness: &'a Harness, script: &'a Script) -> Self {
        let pools = harness.pools.iter().map(|_| Vec::new()).collect();
        let (now, before, result, second, taken) = Default::default();
        Player { harness, script, pools, now, before, result, second, taken, guarding: None }
    }

    /// Gives whether the step was enabled.
    pub fn take(&mut self, step: Step) -> bool {
        let Some((action, step)) = self.resolve(step) else { return false };
        tell(&Event::Tries(step.clone()));
        self.guarding = Some(action.name);
        let is_enabled = action.guard.map_or(true, |guard| guard(&self.call(action, &step, false)));
        self.guarding = None;
        if is_enabled {
            tell(&Event::Acts);
            self.taken.push((step.clone(), false));
            self.act(action, &step);
            self.check_properties();
        }
        is_enabled
    }

    /// Brings each index into range. `None` if a pool is empty, or a slot is borrowed mutably twice.
    fn resolve(&self, mut step: Step) -> Option<(&'a Action, Step)> {
        let action = self.harness.actions.get(step.action)?;
        step.args.resize(action.params.len(), 0);
        for (param, arg) in action.params.iter().zip(&mut step.args) {
            let last =
                param.last().or_else(|| Some(self.pools[param.pool()?].len().checked_sub(1)? as u64))?;
            *arg = last.min(*arg);
        }
        let uses = || action.params.iter().map(Param::pool).zip(&step.args);
        for (param, own) in action.params.iter().zip(uses()) {
            if matches!(param, Param::Pool { is_mutable: true, .. })
                && uses().filter(|it| *it == own).count() > 1
            {
                return None;
            }
        }
        let last = |(pool, _): (usize, _)| self.pools[pool].len().min(self.harness.pools[pool].size - 1);
        step.slot = step.slot.min(action.makes.map_or(0, last));
        Some((action, step))
    }

    fn call<'c>(&'c self, action: &'c Action, step: &'c Step, is_reference: bool) -> Call<'c> {
        Call { pools: &self.pools, params: &action.params, args: &step.args, is_reference }
    }

    /// Calls the action or its reference, which writes into `second`.
    pub fn invoke(&mut self, action: &Action, step: &Step, act: Act, is_reference: bool) -> Gave {
        self.second.bytes.clear();
        let call = Call { pools: &self.pools, params: &action.params, args: &step.args, is_reference };
        act(&call, &mut self.second).unwrap_or_else(|error| {
            let message = format!("the result of `{}` cannot be serialised\n{error}", action.name);
            self.breach(Breach::Unserialisable, action.fail, &message)
        })
    }

    fn act(&mut self, action: &Action, step: &Step) {
        let gave = self.invoke(action, step, action.act, false);
        std::mem::swap(&mut self.result, &mut self.second);
        let is_seen = self.script.final_pools.is_none();
        if is_seen {
            host::tell(Request::Observe, action.name.as_bytes(), &self.result.bytes);
        }
        self.check_error(action, &gave);
        let model = self.check_reference(action, step, &gave);
        let is_fresh = self.check_repetition(action, step, &gave);
        let is_stored = match (action.makes, gave.made) {
            (Some((pool, _)), Some(value)) => {
                let name = format!("{}{}", self.harness.pools[pool].stem, step.slot);
                self.store(
                    action,
                    pool,
                    step.slot,
                    Slot { name, value: value.into(), model: model.map(RefCell::new) },
                );
                true
            }
            _ => false,
        };
        if is_stored || !is_fresh {
            self.take_snapshot(action.fail);
        }
        self.observe(|_| is_seen);
    }

    fn store(&mut self, action: &Action, index: usize, number: usize, slot: Slot) {
        let pool = &self.harness.pools[index];
        tell(&Event::Stored);
        self.taken.last_mut().into_iter().for_each(|(_, is_stored)| *is_stored = true);
        if let (Some(write), Role::Varying) = (pool.write, pool.role) {
            self.second.bytes.clear();
            if let Err(error) = write(&**slot.value.borrow(), &mut self.second) {
                let message = format!("the pool `{}` cannot be serialised\n{error}", pool.name);
                self.breach(Breach::Unserialisable, action.fail, &message);
            }
            host::tell(Request::ObserveVarying, action.name.as_bytes(), &self.second.bytes);
            self.check_variety(action, pool.name);
        }
        let slots = &mut self.pools[index];
        slots.splice(number..slots.len().min(number + 1), [slot]);
    }

    pub fn take_snapshot(&mut self, fail: Fail) {
        std::mem::swap(&mut self.now, &mut self.before);
        if let Err(message) = self.now.retake(self.harness, &self.pools) {
            self.breach(Breach::Unserialisable, fail, &message);
        }
    }

    fn observe(&self, is_wanted: impl Fn(usize) -> bool) {
        for (_, name, bytes) in self.now.slots(&self.pools).filter(|(pool, ..)| is_wanted(*pool)) {
            host::tell(Request::Observe, name.as_bytes(), bytes);
        }
    }

    pub fn finish(self) {
        self.observe(|pool| self.script.final_pools.as_ref().is_some_and(|pools| pools.contains(&pool)));
    }

    pub fn breach(&self, breach: Breach, fail: Fail, message: &str) -> ! {
        tell(&Event::Broken(breach));
        fail(message)
    }
}

/// Where panics unwind, this says how the sequence came to one.
impl Drop for Player<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let description = self.harness.description();
            let guard = self.guarding.map(|name| format!(" in the guard of `{name}`")).unwrap_or_default();
            eprintln!("The harness `{}` panicked{guard} after these steps:", self.harness.name());
            for (step, is_stored) in &self.taken {
                eprintln!("    {}", description.line(step, *is_stored));
            }
            eprintln!("`cargo ndwasm explore` looks for fewer.");
        }
    }
}
