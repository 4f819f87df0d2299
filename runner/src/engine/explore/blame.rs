//! Decides which action of a reduced sequence is the nondeterministic one.
//!
//! It need not be the step whose result differs. If `expire` drops random entries, any later `get`
//! differs, although `get` is correct.

use super::sequence::longest_pause;
use super::{Discovered, Discovery, Explorer};
use crate::engine::finding::{Cause, Effect};
use crate::engine::sample::context::TestContext;
use crate::wasm::{HostError, Recorders, TakenStep};
use ndwasm_guest::wire::script::{self, Script};
use ndwasm_model::factors::clock;
use ndwasm_model::{Factor, Trace, World};

/// A pause is tried before each of the first this many reads of the clock. Each costs a run, and a
/// reduced sequence seldom has more.
const MOST_READS: u64 = 64;

impl Explorer<'_> {
    /// Plays a reduced script once more, to find the action that is to blame.
    pub fn discovery(&self, script: &Script, effect: Discovered) -> Result<Discovery, HostError> {
        // Every step is observed here, even where only the last state is compared.
        let subject = self.given(&Script { final_pools: None, ..script.clone() });
        let context = TestContext::begin(&*subject, self.plan)?;
        let mut played = context.baseline.played.clone();
        let mut step = None;
        if let Discovered::Flaky(cause) = &effect {
            let run = context.run(cause.world.clone())?;
            let id = context.baseline.first_difference(&run, self.plan.compare);
            let divergence = id.and_then(|id| {
                context
                    .baseline
                    .observed_at(&run, &id, self.plan.compare)
                    .into_iter()
                    .flatten()
                    .map(|it| it.step)
                    .min()
            });
            // A guard may have let a step through in only one of the two.
            if matches!(cause.effect, Effect::Fails(_))
                || (run.played.taken.len() > played.taken.len() && matches!(cause.effect, Effect::Differs(_)))
            {
                played = run.played;
            }
            let is_own = |step: &usize| played.taken.get(*step).is_some_and(|it| !self.is_setting_up(it));
            step = self
                .step_of_cause(&context, cause)?
                .filter(is_own)
                .or(divergence.and_then(|begun| begun.checked_sub(1)));
        }
        let before = played.taken.iter().take(step.map_or(usize::MAX, |step| step + 1));
        let taken = before.map(|taken| &taken.step).rfind(|step| !self.description.is_sleep(step));
        let has_failed_in_guard =
            played.guarding.as_ref().filter(|_| step.is_none() && played.breach.is_none());
        let culprit = has_failed_in_guard.or(taken).map(|step| step.action);
        Ok(Discovery {
            script: script::encode(script),
            played,
            effect,
            culprit,
            constant: None,
            likelihood: None,
            sizes: Vec::new(),
        })
    }

    /// Whether a step only creates a value or sleeps. A constructor that takes a random seed or reads the
    /// clock is not at fault: the action that exposes that is.
    fn is_setting_up(&self, taken: &TakenStep) -> bool {
        taken.is_stored || self.description.is_sleep(&taken.step)
    }

    /// The step in which the cause's deviation takes effect. Hash keys, addresses and schedules do not
    /// count, since with those the fault is in the step that exposes the order.
    fn step_of_cause(&self, context: &TestContext, cause: &Cause) -> Result<Option<usize>, HostError> {
        if let Some(step) = self.start_of_timing(context, cause)? {
            return Ok(Some(step));
        }
        let enters = |factor| !matches!(factor, Factor::Hash | Factor::Layout | Factor::Schedule);
        Ok(cause.sites.iter().rfind(|site| enters(site.deviation.factor())).and_then(|site| site.step))
    }

    /// If the time between two reads of the clock matters, the step that made the first of them. That is
    /// the read just before the earliest one at which a pause has an effect.
    fn start_of_timing(&self, context: &TestContext, cause: &Cause) -> Result<Option<usize>, HostError> {
        if !cause.world.factors().contains(Factor::Clock) {
            return Ok(None);
        }
        let pause = |read| longest_pause(context, read);
        let others = || cause.world.deviations.iter().filter(|it| it.factor() != Factor::Clock).cloned();
        for read in 0..context.baseline.profile.count(clock::PAUSE).min(MOST_READS) {
            if context.disagreement(&context.run(others().chain([pause(read)]).collect())?).is_some() {
                let trace = Trace::Only(Vec::from_iter(read.checked_sub(1).map(|it| pause(it).choice(it))));
                let run =
                    context.subject.run(World::BASELINE, Recorders { trace, ..Recorders::default() })?;
                return Ok(run.traced.first().and_then(|traced| traced.step));
            }
        }
        Ok(None)
    }
}
