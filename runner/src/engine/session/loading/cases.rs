//! Gives each selected test its inputs, its plan, and the other tests that could disturb it.

use super::modules::Module;
use super::other_tests::{Member, find_other_tests};
use super::pace::Pace;
use super::slow_tests::SlowTests;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::SessionEvent;
use crate::engine::{Plan, TimedRun};
use crate::report::{TestId, Unbuilt};
use crate::wasm::{Entry, Outcome, Refusal, Test};
use std::collections::BTreeMap;
use std::sync::Arc;

/// One test, with the inputs and the plan that apply to it.
pub struct Case {
    pub module: Arc<Module>,
    pub test: Test,
    pub plan: Plan,
    pub pace: Pace,
    /// The run that pairing made, if that is worth keeping.
    pub baseline: Option<Box<TimedRun>>,
    /// Set if its module has slow tests, with which it has yet to be paired.
    pub slow_tests: Option<Arc<SlowTests>>,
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
        plan.has_unsafe_code = sandbox.guest().ownership().has_unsafe_code();
        plan.has_other_tests = has_several && matches!(test.entry, Entry::Trial(_));
        cases.push(Case {
            module: Arc::clone(module),
            test,
            plan,
            pace: Pace::Unknown,
            baseline: None,
            slow_tests: None,
        });
    }
    session.emit(SessionEvent::ModulePairing { name: &module.source.name });
    let members = cases.iter_mut().map(|Case { module, test, plan, pace, baseline, .. }| Member {
        is_selected: is_selected(test),
        sandbox: &module.sandbox,
        test,
        plan,
        pace,
        baseline,
    });
    let slow_tests = find_other_tests(members)?.map(Arc::new);
    cases.retain(|case| is_selected(&case.test));
    cases.iter_mut().for_each(|case| case.slow_tests.clone_from(&slow_tests));
    Ok(cases)
}
