//! Gives each selected test its analysis, on all workers, and gathers the report.

use super::cases::Case;
use super::naming::Named;
use super::{Error, signals};
use crate::engine::{Finding, Plan, Sandboxed, Subject};
use crate::report::describe::Described;
use crate::report::{Report, TestReport, Verbosity, Verdict, text};
use crate::wasm::{Entry, HostError, interrupt};
use indicatif::ProgressBar;
use ndwasm_model::units::count;
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// `--verbose` gives the time of a sound test only if it is this long.
const NOTICEABLE: Duration = Duration::from_millis(100);

pub type Analysis<'a> = &'a (dyn Fn(&dyn Subject, &Plan) -> Result<Finding, HostError> + Sync);

impl Case {
    /// Gives its report, and the notes about it.
    fn examine(
        &self,
        analysis: Analysis,
        progress: &ProgressBar,
    ) -> Result<(TestReport, Vec<String>), HostError> {
        let Case { module, test, plan, baseline } = self;
        if let Some(reason) = &test.ignored {
            return Ok((
                Described { test, naming: &Named::of(module, test) }.ignored(reason),
                module.notes(),
            ));
        }
        let start = Instant::now();
        let subject = Sandboxed {
            baseline: baseline.as_deref().map(Cow::Borrowed),
            ..Sandboxed::new(module.sandbox.clone(), test)
        };
        let subject = subject.with_time_to_compute()?;
        let finding = analysis(&subject, plan)?;
        let before = baseline.as_ref().map_or(Duration::ZERO, |baseline| baseline.took);
        self.tell_time(&finding, before + start.elapsed(), progress);
        let stale = (finding.stale_worlds > 0).then(|| {
            format!(
                "{}: {} no longer reached all of the deviations, and so proved nothing; the test has changed since it was saved",
                self.id().in_full(),
                count(finding.stale_worlds as u64, "saved regression"),
            )
        });
        let report = Described { test, naming: &Named { base: subject.base, ..Named::of(module, test) } }
            .finding(finding);
        let notes = self.notes(&report).chain(stale).collect();
        Ok((report, notes))
    }

    /// Times differ from call to call, so they are progress and no part of the report. The benchmark reads this line.
    fn tell_time(&self, finding: &Finding, took: Duration, progress: &ProgressBar) {
        let is_flaky = finding.verdict == Verdict::Flaky;
        if Verbosity::Verbose.is_chosen() && (is_flaky || took >= NOTICEABLE) {
            let name = text::inline(&format!("{}::{}", self.module.source.name, self.test.name));
            let [took, spent] = [took, finding.spent].map(|time| time.as_secs_f64() * 1e3);
            let mut line = format!("time: {name} took {took:.0} ms");
            if let worlds @ 1.. = finding.runs.saturating_sub(1) {
                line += &format!(
                    "; its {} after the baseline took {spent:.2} ms, summed over jobs",
                    count(worlds, "world")
                );
            }
            progress.suspend(|| _ = writeln!(anstream::stderr(), "{line}"));
        }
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
pub fn examine(cases: &[Case], analysis: Analysis, progress: &ProgressBar) -> Result<Report, Error> {
    let (worlds, flaky) = (AtomicU64::new(0), AtomicU64::new(0));
    let add = |counter: &AtomicU64, more| counter.fetch_add(more, Ordering::Relaxed) + more;
    progress.set_length(cases.len() as u64);
    progress.set_message("");
    signals::allow_winding_up();
    let reports = cases.par_iter().with_max_len(1).map(|case| {
        let (report, notes) = match (!interrupt::is_asked()).then(|| case.examine(analysis, progress)) {
            Some(Ok(report)) => report,
            Some(Err(fault)) if !interrupt::is_asked() => return Err(fault.into()),
            _ => return Ok(None),
        };
        let is_flaky = report.verdict == Verdict::Flaky;
        progress.set_message(format!(
            "{} worlds, {} flaky",
            add(&worlds, report.runs),
            add(&flaky, is_flaky.into())
        ));
        progress.inc(1);
        Ok(Some((report, notes)))
    });
    let mut report = Report::of(Vec::new());
    for (case, examined) in cases.iter().zip(reports.collect::<Result<Vec<_>, Error>>()?) {
        match examined {
            Some((test, notes)) => {
                report.tests.push(test);
                let new = Vec::from_iter(notes.into_iter().filter(|note| !report.notes.contains(note)));
                report.notes.extend(new);
            }
            None => report.unfinished.extend(case.test.ignored.is_none().then(|| case.id())),
        }
    }
    progress.finish_and_clear();
    if interrupt::is_asked() {
        report.interrupted = true;
        let all = count(cases.len() as u64, "test");
        report.notes.push(format!("interrupted, with {} of {all} not finished", report.unfinished.len()));
    }
    Ok(report)
}
