//! The state of a sequence that is being played.

use super::pools::{Call, Pools, Snapshot};
use super::tables::{Act, Action, CallResult, Fail, Harness};
use crate::host::send_event;
use crate::wire::script::{Breach, Event, Script, Step};
use crate::wire::Writer;

pub struct Player<'a> {
    pub harness: &'a Harness,
    pub script: &'a Script,
    pub pools: Pools,
    /// The pools after the last step.
    pub now: Snapshot,
    /// The pools at the snapshot before that.
    pub before: Snapshot,
    /// The serialised result of the action.
    pub result: Writer,
    /// The serialised result of its second call, or of its reference.
    pub second: Writer,
    /// The steps so far, each with whether its result was stored.
    pub taken: Vec<(Step, bool)>,
    /// The name of the action whose guard is running.
    pub guarding: Option<&'a str>,
}

impl<'a> Player<'a> {
    pub fn new(harness: &'a Harness, script: &'a Script) -> Self {
        let pools = harness.pools.iter().map(|_| Vec::new()).collect();
        let (now, before, result, second, taken) = Default::default();
        Player { harness, script, pools, now, before, result, second, taken, guarding: None }
    }

    /// Calls the action or its reference, and serialises the result into `second`.
    pub fn invoke(&mut self, action: &Action, step: &Step, act: Act, is_reference: bool) -> CallResult {
        self.second.bytes.clear();
        let call = Call { pools: &self.pools, params: &action.params, args: &step.args, is_reference };
        act(&call, &mut self.second).unwrap_or_else(|error| {
            let message = format!("the result of `{}` cannot be serialised\n{error}", action.name);
            self.breach(Breach::Unserialisable, action.fail, &message)
        })
    }

    pub fn take_snapshot(&mut self, fail: Fail) {
        std::mem::swap(&mut self.now, &mut self.before);
        if let Err(message) = self.now.retake(&self.harness.pools, &self.pools) {
            self.breach(Breach::Unserialisable, fail, &message);
        }
    }

    /// Tells ndwasm which rule was broken, and panics at the user's line.
    pub fn breach(&self, breach: Breach, fail: Fail, message: &str) -> ! {
        send_event(&Event::Broken(breach));
        fail(message)
    }
}

/// If a step panics and panics unwind, this prints the steps that led to it.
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
