//! Gives each selected test its analysis, on all workers, and gathers the report.

use crate::engine::coverage::measure::FoundWorlds;
use crate::engine::describe::Described;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::{SessionEvent, Timing};
use crate::engine::session::loading::cases::Case;
use crate::engine::session::loading::naming::Named;
use crate::engine::{Finding, Plan, Sandboxed, Subject, needed_by, with_base};
use crate::report::{Report, TestReport};
use crate::wasm::{Entry, HostError, interrupt};
use ndwasm_model::units::count;
use rayon::prelude::*;
use std::borrow::Cow;
use std::time::{Duration, Instant};

pub type Analysis<'a> = &'a (dyn Fn(&dyn Subject, &Plan) -> Result<Finding, HostError> + Sync);

/// The report, and what later steps need of each of its tests, in the same order.
pub struct Examined {
    pub report: Report,
    pub worlds: Vec<FoundWorlds>,
}

struct ExaminedTest {
    report: TestReport,
    worlds: FoundWorlds,
    notes: Vec<String>,
    timing: Option<Timing>,
}

impl Case {
    fn examine(&self, analysis: Analysis) -> Result<ExaminedTest, HostError> {
        let Case { module, test, plan, baseline } = self;
        if let Some(reason) = &test.ignored {
            let report = Described { test, naming: &Named::of(module, test) }.ignored(reason);
            return Ok(ExaminedTest {
                report,
                worlds: FoundWorlds::default(),
                notes: module.notes(),
                timing: None,
            });
        }
        let start = Instant::now();
        let subject = Sandboxed {
            baseline: baseline.as_deref().map(Cow::Borrowed),
            ..Sandboxed::impatient(module.sandbox.clone(), test)
        };
        let subject = with_base(subject, plan)?;
        let finding = analysis(&subject, plan)?;
        let before = baseline.as_ref().map_or(Duration::ZERO, |baseline| baseline.took);
        let timing = Some(Timing { total: before + start.elapsed(), sampling: finding.spent });
        let base = needed_by(&finding, subject.base);
        let worlds = FoundWorlds::of(&finding, &base);
        let stale = (finding.stale_worlds > 0).then(|| {
            format!(
                "{}: {} no longer reached all of the deviations, and so proved nothing; the test has changed since it was saved",
                self.id().in_full(),
                count(finding.stale_worlds as u64, "saved regression"),
            )
        });
        let report = Described { test, naming: &Named { base, ..Named::of(module, test) } }.finding(finding);
        let notes = self.notes(&report).chain(stale).collect();
        Ok(ExaminedTest { report, worlds, notes, timing })
    }

    fn notes(&self, report: &TestReport) -> impl Iterator<Item = String> {
        let lacks_lines =
            report.causes.iter().flat_map(|cause| &cause.sites).any(|site| site.frame.line.is_none());
        let notes = [
            (
                self.test.entry == Entry::Libtest,
                "libtest runs some of its tests, so `order` is not varied for those, and libtest's own reads count as theirs",
            ),
            (
                matches!(self.test.entry, Entry::Trial(_)) && self.plan.has_other_tests,
                "libtest-mimic runs its tests, each alone, so `order` is not varied for them",
            ),
            (
                lacks_lines,
                "it has no debug information for your code, so sites have no line; build it with `-g`, or with \
                 `debug = \"line-tables-only\"` in its Cargo profile",
            ),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies);
        self.module
            .notes()
            .into_iter()
            .chain(notes.map(|(_, note)| format!("{}: {note}", self.module.source.name)))
    }
}

/// The report has one test for each case, in their order, unless it is interrupted.
pub fn examine(session: &Session, cases: &[Case], analysis: Analysis) -> Result<Examined, Error> {
    session.emit(SessionEvent::TestsStarted { count: cases.len() });
    session.emit(SessionEvent::Interruptible);
    let results = cases.par_iter().with_max_len(1).map(|case| {
        let mut examined = match (!interrupt::is_asked()).then(|| case.examine(analysis)) {
            Some(Ok(examined)) => examined,
            Some(Err(fault)) if !interrupt::is_asked() => return Err(fault.into()),
            _ => return Ok(None),
        };
        session.emit(SessionEvent::TestFinished { test: &examined.report, timing: examined.timing.take() });
        Ok(Some(examined))
    });
    let (mut report, mut worlds) = (Report::of(Vec::new()), Vec::new());
    for (case, examined) in cases.iter().zip(results.collect::<Result<Vec<_>, Error>>()?) {
        match examined {
            Some(ExaminedTest { report: test, worlds: found, notes, .. }) => {
                report.tests.push(test);
                worlds.push(found);
                let new = Vec::from_iter(notes.into_iter().filter(|note| !report.notes.contains(note)));
                report.notes.extend(new);
            }
            None => report.unfinished.extend(case.test.ignored.is_none().then(|| case.id())),
        }
    }
    session.emit(SessionEvent::Finished);
    if interrupt::is_asked() {
        report.interrupted = true;
        let all = count(cases.len() as u64, "test");
        report.notes.push(format!("interrupted, with {} of {all} not finished", report.unfinished.len()));
    }
    Ok(Examined { report, worlds })
}
