//! Takes steps: calls each action, stores what it makes, and sends its result and the pools to the host.

use super::player::Player;
use super::pools::{Call, Slot};
use super::tables::Action;
use crate::host::{self, send_event};
use crate::wire::script::{Breach, Event, Param, Role, Step};
use crate::wire::Request;
use std::cell::RefCell;

impl<'a> Player<'a> {
    /// Takes a step if its pools are filled and its guard allows it. Returns whether it did.
    pub fn take(&mut self, step: Step) -> bool {
        let Some((action, step)) = self.resolve(step) else { return false };
        send_event(&Event::Tries(step.clone()));
        self.guarding = Some(action.name);
        let is_enabled = action.guard.map_or(true, |guard| guard(&self.call(action, &step, false)));
        self.guarding = None;
        if is_enabled {
            send_event(&Event::Acts);
            self.taken.push((step.clone(), false));
            self.act(action, &step);
            self.check_properties();
        }
        is_enabled
    }

    /// Clamps each index of a step into range. `None` if a pool is empty, or if a mutably borrowed slot
    /// is used twice.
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

    fn act(&mut self, action: &Action, step: &Step) {
        let called = self.invoke(action, step, action.act, false);
        std::mem::swap(&mut self.result, &mut self.second);
        let is_observed = self.script.final_pools.is_none();
        if is_observed {
            host::tell(Request::Observe, action.name.as_bytes(), &self.result.bytes);
        }
        self.check_error(action, &called);
        let model = self.check_reference(action, step, &called);
        let is_fresh = self.check_repetition(action, step, &called);
        let is_stored = match (action.makes, called.made) {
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
        self.observe(|_| is_observed);
    }

    fn store(&mut self, action: &Action, index: usize, number: usize, slot: Slot) {
        let pool = &self.harness.pools[index];
        send_event(&Event::Stored);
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

    fn observe(&self, is_wanted: impl Fn(usize) -> bool) {
        for (_, name, bytes) in self.now.slots(&self.pools).filter(|(pool, ..)| is_wanted(*pool)) {
            host::tell(Request::Observe, name.as_bytes(), bytes);
        }
    }

    pub fn finish(self) {
        self.observe(|pool| self.script.final_pools.as_ref().is_some_and(|pools| pools.contains(&pool)));
    }
}
