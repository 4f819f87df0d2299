//! Checks the rules that a step can break within one world. The first line of each message names the rule
//! and holds no data, so that ndwasm can tell one broken rule from another by it.

use super::player::Player;
use super::pools::Call;
use super::tables::{Action, CallResult};
use crate::host::send_event;
use crate::wire::script::{Breach, Event, Param, Step};
use crate::wire::Value;
use std::any::Any;

impl Player<'_> {
    fn results(&self) -> [Value<'_>; 2] {
        [&self.result, &self.second].map(|writer| Value::read(&writer.bytes))
    }

    pub fn check_error(&self, action: &Action, called: &CallResult) {
        if called.is_unexpected {
            let message =
                format!("`{}` gives an error that is not expected\n{}", action.name, self.results()[0]);
            self.breach(Breach::UnexpectedError, action.fail, &message);
        }
    }

    /// Calls the action's reference. Both must fail, with any errors, or both give the same value.
    /// Returns the model that the reference made for the pool, if the pool keeps models.
    pub fn check_reference(
        &mut self,
        action: &Action,
        step: &Step,
        called: &CallResult,
    ) -> Option<Box<dyn Any>> {
        let (path, act) = action.reference?;
        let theirs = self.invoke(action, step, act, true);
        let has_model = action.makes.is_some_and(|(pool, _)| self.harness.pools[pool].has_model);
        let is_alike = |mut values: [Value; 2]| {
            values.iter_mut().for_each(Value::forget_names);
            values[0] == values[1]
        };
        let agree = match (called.has_failed, theirs.has_failed) {
            (false, false) if has_model => called.made.is_some() == theirs.made.is_some(),
            (false, false) => self.result.bytes == self.second.bytes || is_alike(self.results()),
            (ours, theirs) => ours == theirs,
        };
        if !agree {
            let ([ours, theirs], name) = (self.results(), action.name);
            let message =
                format!("`{name}` and its reference disagree\n{name} gives {ours}\n{path} gives {theirs}");
            self.breach(Breach::Reference, action.fail, &message);
        }
        theirs.made.filter(|_| has_model)
    }

    /// Calls an action again if it failed or is idempotent. Returns whether the snapshot is now up to
    /// date.
    ///
    /// A failure must leave the pools as the previous step did. So it can be compared with the snapshot
    /// that follows every step anyway, and costs only the second call.
    pub fn check_repetition(&mut self, action: &Action, step: &Step, called: &CallResult) -> bool {
        let (breach, [other_result, other_state]) = match called.has_failed {
            true if action.is_retried && self.script.retries => (
                Breach::Failure,
                ["fails, and gives another result when tried again", "fails, and yet changes a pool"],
            ),
            false if action.is_idempotent => {
                self.take_snapshot(action.fail);
                (
                    Breach::Idempotence,
                    [
                        "is not idempotent: it gives another result the second time",
                        "is not idempotent: it changes a pool the second time",
                    ],
                )
            }
            _ => return false,
        };
        self.invoke(action, step, action.act, false);
        if self.result.bytes != self.second.bytes {
            let [first, second] = self.results();
            if first != second {
                let message = format!("`{}` {other_result}\nfirst {first}\nthen  {second}", action.name);
                self.breach(breach, action.fail, &message);
            }
        }
        self.take_snapshot(action.fail);
        if let Some(change) = self.now.change_since(&self.before, &self.pools) {
            self.breach(breach, action.fail, &format!("`{}` {other_state}\n{change}", action.name));
        }
        true
    }

    /// Fails if the value in `second`, which was made for a pool that must vary, is the one that ndwasm
    /// saw in every other world.
    pub fn check_variety(&self, action: &Action, pool: &str) {
        let value = Value::read(&self.second.bytes);
        if !self.script.constant.is_empty() && value == Value::read(&self.script.constant) {
            let name = action.name;
            let message =
                format!("`{name}` makes the same value in every world, and `{pool}` must vary\n{value}");
            self.breach(Breach::Constant, action.fail, &message);
        }
    }

    /// Calls each property with every combination of filled slots.
    pub fn check_properties(&self) {
        for (index, property) in self.harness.properties.iter().enumerate() {
            let params =
                Vec::from_iter(property.pools.iter().map(|&pool| Param::Pool { pool, is_mutable: false }));
            let counts = property.pools.iter().map(|pool| self.pools[*pool].len() as u64);
            for mut choice in 0..counts.clone().product() {
                let slot = |count: u64| {
                    let slot = choice % count;
                    choice /= count;
                    slot
                };
                let args = Vec::from_iter(counts.clone().map(slot));
                send_event(&Event::Checks(index, args.clone()));
                if !(property.holds)(&Call {
                    pools: &self.pools,
                    params: &params,
                    args: &args,
                    is_reference: false,
                }) {
                    self.breach(
                        Breach::Property,
                        property.fail,
                        &format!("the property `{}` does not hold", property.name),
                    );
                }
            }
        }
    }
}
