//! Gives each selected test its analysis, on all workers, and gathers the report.

use super::call::Call;
use super::modules::Module;
use super::naming::Named;
use super::options::{Sampling, Worlds};
use super::{Error, signals};
use crate::analysis::{self, Alone, Finding, Plan, Sandboxed, Subject, Timed, company};
use crate::guest::libtest::ShouldPanic;
use crate::report::describe::Described;
use crate::report::{Report, TestReport, Verdict, Volume, text};
use crate::sandbox::{Entry, HostError, Outcome, Test, Watch, interrupt};
use crate::world::Factor;
use crate::world::units::count;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A baseline that takes this long is kept until its test's turn, unless it has this many bytes and steps to show.
const SLOW: Duration = Duration::from_millis(5);
const MOST_KEPT: usize = 4 << 10;
/// `--verbose` gives the time of a sound test only if it is this long.
const NOTICEABLE: Duration = Duration::from_millis(100);

pub type Analysis<'a> = &'a (dyn Fn(&dyn Subject, &Plan) -> Result<Finding, HostError> + Sync);

/// One test, with the inputs and the plan that apply to it.
pub struct Case {
    pub module: Arc<Module>,
    pub test: Test,
    pub plan: Plan,
    /// The run that found its company, if that was too slow to repeat.
    baseline: Option<Box<Timed>>,
}

/// It draws only where standard error is a terminal, and no log.
pub fn progress_bar() -> ProgressBar {
    progress("{elapsed:>4} [{bar:30}] {pos}/{len} tests  {wide_msg}")
}

/// The same, for work whose length is not known.
pub fn progress_line() -> ProgressBar {
    progress("{elapsed:>4} {spinner} {wide_msg}")
}

fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    // Some CI systems give a job a terminal, and still keep all that is drawn on it.
    if Volume::Quiet.is_chosen() || std::env::var_os("CI").is_some_and(|value| !value.is_empty()) {
        bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Tests that have the same overrides share one sandbox. `others` are not examined, but may disturb those that are.
pub fn cases(call: &Call, module: &Module, tests: Vec<Test>, others: &[Test]) -> Result<Vec<Case>, Error> {
    let mut settings = BTreeMap::new();
    let mut cases = Vec::new();
    for test in tests {
        let overrides = call.overrides_for(&module.source.name, &test.name);
        if !settings.contains_key(&overrides) {
            let worlds: Worlds = call.options(&overrides)?;
            if worlds.factors().is_empty() && overrides.is_empty() {
                return Err(Error::usage(
                    "`--vary` and `--fix` leave no factor to vary",
                    "fix fewer, or use `ndwasm run`",
                ));
            }
            let module = Arc::new(module.with(&call.options(&overrides)?)?);
            settings.insert(overrides.clone(), (module, worlds, call.options::<Sampling>(&overrides)?));
        }
        let (module, worlds, sampling) = &settings[&overrides];
        let plan = sampling.plan(
            worlds,
            worlds.scope(module.sandbox.inputs(), &call.config),
            &test,
            module.sandbox.inputs().package.is_some()
                || (module.source.recording.is_some() && module.sandbox.guest().is_test_binary()),
        );
        cases.push(Case { module: Arc::clone(module), test, plan, baseline: None });
    }
    find_company(&mut cases, others)?;
    Ok(cases)
}

/// Runs each of a module's tests once, to tell each which of the others could disturb it.
fn find_company(cases: &mut [Case], others: &[Test]) -> Result<(), HostError> {
    let is_direct = |test: &Test| test.ignored.is_none() && matches!(test.entry, Entry::Direct { .. });
    let mut cases: Vec<_> = cases.iter_mut().filter(|case| is_direct(&case.test)).collect();
    let others: Vec<_> = others.iter().filter(|test| is_direct(test)).collect();
    let first = cases.iter().find(|case| case.plan.factors.contains(Factor::Order));
    let (Some(first), 2..) = (first, cases.len() + others.len()) else { return Ok(()) };
    let selected = cases.par_iter().with_max_len(1).map(|case| alone(&case.module, &case.test));
    let (mut tests, baselines): (Vec<_>, Vec<_>) = selected.collect::<Result<_, _>>()?;
    // A filter is there to save time, so the rest run only if a selected test is seen to use something.
    if tests.iter().any(|test| !test.footprint.uses.is_empty()) {
        let rest = others.par_iter().with_max_len(1).map(|test| Ok(alone(&first.module, test)?.0));
        tests.extend(rest.collect::<Result<Vec<_>, HostError>>()?);
    }
    let hooked = &first.module.sandbox.guest().hooked;
    let all = company(&tests, hooked.threads, hooked.beside);
    for ((case, company), baseline) in cases.iter_mut().zip(all).zip(baselines) {
        (case.plan.scope.company, case.baseline) = (company, baseline);
    }
    Ok(())
}

/// Also gives the run, if it is worth its memory.
fn alone<'a>(module: &Module, test: &'a Test) -> Result<(Alone<'a>, Option<Box<Timed>>), HostError> {
    let subject = Sandboxed::new(module.sandbox.clone(), test);
    let mut timed = subject.timed_baseline(Watch { footprint: true, ..Watch::default() })?;
    let Timed { run, took } = &mut timed;
    let returns = run.outcome == Outcome::Pass
        && matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. });
    let alone = Alone { name: &test.name, footprint: std::mem::take(&mut run.footprint), returns };
    let is_small =
        run.stdout.len() + run.stderr.len() + run.observed.len() < MOST_KEPT && run.changes.is_empty();
    Ok((alone, (*took >= SLOW && is_small).then(|| Box::new(timed))))
}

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
                self.tell_time(&finding, start.elapsed(), progress);
                described.finding(finding)
            }
        };
        report.package = module.source.target.as_ref().map(|target| target.package.clone());
        Ok(report)
    }

    /// Times differ from call to call, so they are progress and no part of the report.
    fn tell_time(&self, finding: &Finding, took: Duration, progress: &ProgressBar) {
        let is_flaky = matches!(finding.verdict, analysis::Verdict::Flaky(_));
        if Volume::Verbose.is_chosen() && (is_flaky || took >= NOTICEABLE) {
            let name = text::inline(&format!("{}::{}", self.module.source.name, self.test.name));
            let [took, spent] = [took, finding.spent].map(|time| time.as_secs_f64() * 1e3);
            let worlds = count(finding.runs.saturating_sub(1), "world");
            let line = format!(
                "time: {name} took {took:.2} ms; its {worlds} besides the baseline took {spent:.2} ms on all cores"
            );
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

/// Marks the flakes that the file accepts, and points out each entry that has none left.
pub fn accept(call: &Call, report: &mut Report) {
    for (pattern, reason) in &call.config.accepted {
        let (mut flaky, mut passing) = (false, false);
        for test in report.tests.iter_mut().filter(|test| pattern.matches(&test.module, &test.name)) {
            passing |= matches!(test.verdict, Verdict::Stable | Verdict::Deterministic);
            if test.verdict == Verdict::Flaky {
                test.accepted.get_or_insert_with(|| reason.clone());
                flaky = true;
            }
        }
        // In a shard, a flake that it matches may be another shard's.
        if passing && !flaky && report.shard.is_none() {
            let text = &pattern.text;
            report.notes.push(format!(
                "`{text}` is accepted in ndwasm.toml, but is no longer flaky; remove its entry"
            ));
        }
    }
}
