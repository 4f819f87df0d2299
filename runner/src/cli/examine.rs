//! Gives each selected test its analysis, on all workers, and gathers the report.

use super::cases::Case;
use super::naming::Named;
use super::{Error, signals};
use crate::analysis::{self, Finding, Plan, Sandboxed, Subject};
use crate::report::describe::Described;
use crate::report::{Report, TestReport, Verdict, Volume, text};
use crate::sandbox::{Entry, HostError, interrupt};
use crate::world::units::count;
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// `--verbose` gives the time of a sound test only if it is this long.
const NOTICEABLE: Duration = Duration::from_millis(100);

pub type Analysis<'a> = &'a (dyn Fn(&dyn Subject, &Plan) -> Result<Finding, HostError> + Sync);

impl Case {
    fn examine(&self, analysis: Analysis, progress: &ProgressBar) -> Result<TestReport, HostError> {
        let Case { module, test, plan, baseline } = self;
        let subject = Sandboxed { sandbox: module.sandbox.clone(), test, baseline: baseline.as_deref() };
        let described = Described { module: &module.source.name, test, naming: &Named::of(module, test) };
        let mut report = match &test.ignored {
            Some(reason) => described.ignored(reason),
            None => {
                let start = Instant::now();
                let finding = analysis(&subject, plan)?;
                let before = baseline.as_ref().map_or(Duration::ZERO, |baseline| baseline.took);
                self.tell_time(&finding, before + start.elapsed(), progress);
                described.finding(finding)
            }
        };
        report.package = module.source.target.as_ref().map(|target| target.package.clone());
        Ok(report)
    }

    /// Times differ from call to call, so they are progress and no part of the report. The benchmark reads this line.
    fn tell_time(&self, finding: &Finding, took: Duration, progress: &ProgressBar) {
        let is_flaky = matches!(finding.verdict, analysis::Verdict::Flaky(_));
        if Volume::Verbose.is_chosen() && (is_flaky || took >= NOTICEABLE) {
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
                "libtest runs some of its tests, and libtest's own reads count as theirs",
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
        let report = match (!interrupt::is_asked()).then(|| case.examine(analysis, progress)) {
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
        Ok(Some((case, report)))
    });
    let (finished, tests): (Vec<_>, _) =
        reports.collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().unzip();
    let mut report = Report::of(tests);
    progress.finish_and_clear();
    if interrupt::is_asked() {
        report.interrupted = true;
        report.notes.push(format!(
            "interrupted, with {} of {} not finished",
            cases.len() - finished.len(),
            count(cases.len() as u64, "test")
        ));
    }
    for note in finished.iter().zip(&report.tests).flat_map(|(case, test)| case.notes(test)) {
        if !report.notes.contains(&note) {
            report.notes.push(note);
        }
    }
    Ok(report)
}
