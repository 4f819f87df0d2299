//! Gives each selected test its inputs, its plan, and the other tests that could disturb it.

use super::modules::Module;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::{Plan, Sandboxed, TestAccesses, TimedRun, pair_tests};
use crate::report::{TestId, Unbuilt};
use crate::wasm::{Entry, HostError, Outcome, Recorders, Refusal, ShouldPanic, Test};
use ndwasm_model::Factor;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// The baseline that pairing runs is kept for the test's check if it took this much work. A shorter one is cheap
/// to repeat.
const SLOW: Duration = Duration::from_millis(5);
/// It is kept only with fewer bytes of output and observed values than this, since all of a module's are held at once.
const MOST_KEPT: usize = 4 << 10;

/// One test, with the inputs and the plan that apply to it.
pub struct Case {
    pub module: Arc<Module>,
    pub test: Test,
    pub plan: Plan,
    /// The run that pairing made, if that was too slow to repeat.
    pub baseline: Option<Box<TimedRun>>,
}

impl Case {
    pub fn id(&self) -> TestId {
        self.module.source.id_of(&self.test.name)
    }

    /// Set for a doctest that does not build. It is a crate of its own, so that counts as a target's error does.
    pub fn unbuilt(&self) -> Option<Unbuilt> {
        let Entry::Compiled(Outcome::Unsupported(Refusal::Unbuilt(error))) = &self.test.entry else {
            return None;
        };
        let TestId { package, kind, module, name } = self.id();
        Some(Unbuilt {
            package: package?,
            kind,
            module,
            file: self.test.declared.as_ref().map(|place| place.file.clone()),
            tests_in_source: None,
            listed: true,
            accepted: None,
            reason: format!("the doctest `{name}`: {error}"),
        })
    }
}

/// The cases of those of a module's `tests` that are selected. The others take part in pairing just as if they were,
/// so that a filter changes no verdict. Tests that have the same overrides share one sandbox.
pub fn cases(
    session: &Session,
    module: &Module,
    tests: Vec<Test>,
    is_selected: impl Fn(&Test) -> bool,
) -> Result<Vec<Case>, Error> {
    if !tests.iter().any(&is_selected) {
        return Ok(Vec::new());
    }
    let mut settings = BTreeMap::new();
    let (mut cases, has_several) = (Vec::new(), tests.len() > 1);
    for test in tests {
        let overrides = session.overrides_for(&module.source.id_of(&test.name));
        if !settings.contains_key(&overrides) {
            let own = session.settings_with(&overrides);
            if own.worlds.factors().is_empty() && overrides.is_empty() {
                return Err(Error::usage(
                    "`--vary` and `--fix` leave no factor to vary",
                    "fix fewer, or use `ndwasm run`",
                ));
            }
            let module = Arc::new(module.with(&own.run)?);
            settings.insert(overrides.clone(), (module, own));
        }
        let (module, own) = &settings[&overrides];
        let (sandbox, mut plan) = (&module.sandbox, session.plan(own, module.sandbox.inputs(), &test));
        let is_of_package = sandbox.inputs().package.is_some()
            || (module.source.recording.is_some() && sandbox.guest().is_test_binary());
        plan.allows_timings = is_of_package && own.sampling.compare.is_none();
        plan.has_other_tests = has_several && matches!(test.entry, Entry::Trial(_));
        cases.push(Case { module: Arc::clone(module), test, plan, baseline: None });
    }
    find_other_tests(&mut cases, &is_selected)?;
    cases.retain(|case| is_selected(&case.test));
    Ok(cases)
}

/// A test that takes longer than another's whole budget is tried with that only if this many budgets pay for trying it
/// with all. Otherwise one stress test in a module would be run again for each of the others.
const SLOW_PARTNER_BUDGETS: u32 = 30;

/// Runs each of a module's tests once, to tell each which of the others could disturb it.
fn find_other_tests(cases: &mut [Case], is_selected: impl Fn(&Test) -> bool) -> Result<(), HostError> {
    let is_direct = |test: &Test| test.ignored.is_none() && matches!(test.entry, Entry::Direct { .. });
    let mut cases: Vec<_> = cases.iter_mut().filter(|case| is_direct(&case.test)).collect();
    let has_several = cases.len() > 1;
    cases.iter_mut().for_each(|case| case.plan.has_other_tests = has_several);
    let first =
        cases.iter().find(|case| is_selected(&case.test) && case.plan.factors.contains(Factor::Order));
    let (Some(first), true) = (first, has_several) else { return Ok(()) };
    let alone = cases.par_iter().with_max_len(1).map(|case| alone(&case.module, &case.test));
    let (tests, baselines): (Vec<_>, Vec<_>) = alone.collect::<Result<_, _>>()?;
    let features = &first.module.sandbox.guest().features;
    let all = pair_tests(&tests, features.threads, features.beside);
    let work = |(test, baseline): (&TestAccesses, &Option<Box<TimedRun>>)| {
        Some((test.name.to_owned(), baseline.as_ref()?.run.work))
    };
    let slow: BTreeMap<_, _> = tests.iter().zip(&baselines).filter_map(work).collect();
    let few = (SLOW_PARTNER_BUDGETS / cases.len() as u32).max(1);
    for ((case, mut other_tests), baseline) in cases.iter_mut().zip(all).zip(baselines) {
        let (wanted, most) = (other_tests.len(), case.plan.budget.saturating_mul(few));
        if case.plan.runs.is_none() {
            other_tests.retain(|other| slow.get(other.test()).is_none_or(|work| *work <= most));
        }
        case.plan.lacks_slow_tests = other_tests.len() < wanted;
        (case.plan.scope.other_tests, case.baseline) = (other_tests, baseline);
    }
    Ok(())
}

/// Runs a test by itself to see what it touches. Also gives the run, if it is worth keeping.
fn alone<'a>(
    module: &Module,
    test: &'a Test,
) -> Result<(TestAccesses<'a>, Option<Box<TimedRun>>), HostError> {
    let subject = Sandboxed::impatient(module.sandbox.clone(), test);
    let mut timed = subject.timed_baseline(Recorders { access_set: true, ..Recorders::default() })?;
    let run = &mut timed.run;
    let returns = run.outcome == Outcome::Pass
        && matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. });
    let alone = TestAccesses { name: &test.name, access_set: std::mem::take(&mut run.access_set), returns };
    let is_small =
        run.stdout.len() + run.stderr.len() + run.observed.len() < MOST_KEPT && run.changes.is_empty();
    Ok((alone, (run.work >= SLOW && is_small).then(|| Box::new(timed))))
}
