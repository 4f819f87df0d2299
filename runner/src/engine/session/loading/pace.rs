//! Runs a test by itself, to see how long it takes and what it touches.

use crate::engine::{Sandboxed, TestAccesses, TimedRun};
use crate::wasm::{Entry, HostError, Limit, Outcome, Recorders, Sandbox, ShouldPanic, SystemInterface, Test};
use std::time::Duration;

/// A test is slow if one run takes more counted work than this. That run is ended, and the test waits until all others
/// are done. So under the default budget a slow test is one that gets only the least number of worlds.
pub const SLOW: Duration = super::plan::DEFAULT_BUDGET;
/// Only tests with no more counted work than this run many at once, so that such a world takes a small part of a budget.
const MOST_WORK_AMONG_MANY: Duration = Duration::from_millis(20);

/// What is known of the counted work of a test's baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Unknown,
    Takes(Duration),
    Slow,
}

/// What a test did when it ran alone.
#[derive(Clone, Default)]
pub struct Alone {
    pub accesses: TestAccesses,
    pub work: Duration,
    /// The run, if that is worth keeping.
    pub baseline: Option<Box<TimedRun>>,
}

/// Only on the Linux target does a run go on after a test has panicked.
pub(super) fn survives_panics(sandbox: &Sandbox) -> bool {
    sandbox.guest().features.system == SystemInterface::Linux
}

/// The baseline of a test, or `None` if that is slow.
pub fn quick_baseline(
    sandbox: &Sandbox,
    test: &Test,
    recorders: Recorders,
) -> Result<Option<TimedRun>, HostError> {
    let timed = Sandboxed::impatient(sandbox.with_most_work(SLOW), test).timed_baseline(recorders)?;
    Ok(Some(timed).filter(|timed| !matches!(timed.run.outcome, Outcome::Limit(Limit::Work(_)))))
}

impl Alone {
    fn recorders() -> Recorders {
        Recorders { access_set: true, ..Recorders::default() }
    }

    pub(super) fn run_if_quick(sandbox: &Sandbox, test: &Test) -> Result<Option<Alone>, HostError> {
        Ok(quick_baseline(sandbox, test, Alone::recorders())?.map(|timed| Alone::of(sandbox, test, timed)))
    }

    pub(super) fn run(sandbox: &Sandbox, test: &Test) -> Result<Alone, HostError> {
        let timed = Sandboxed::impatient(sandbox.clone(), test).timed_baseline(Alone::recorders())?;
        Ok(Alone::of(sandbox, test, timed))
    }

    fn of(sandbox: &Sandbox, test: &Test, mut timed: TimedRun) -> Alone {
        let run = &mut timed.run;
        let returns = run.outcome == Outcome::Pass
            && (survives_panics(sandbox)
                || matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. }));
        let accesses = TestAccesses {
            name: test.name.clone(),
            access_set: std::mem::take(&mut run.access_set),
            returns,
            can_be_one_of_many: survives_panics(sandbox) && run.work <= MOST_WORK_AMONG_MANY,
        };
        Alone { accesses, work: run.work, baseline: timed.is_worth_keeping().then(|| Box::new(timed)) }
    }
}

/// Whether another test could disturb the one that has these accesses. On WASI not all reads of statics can be seen.
pub(super) fn is_exposed(sandbox: &Sandbox, accesses: &TestAccesses) -> bool {
    !accesses.access_set.uses.is_empty() || sandbox.guest().features.system != SystemInterface::Linux
}
