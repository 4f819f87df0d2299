//! Gives each selected test its analysis, on all workers, and gathers the report.

use super::call::Call;
use super::modules::Module;
use super::naming::Named;
use super::options::{Sampling, Worlds};
use super::{Error, signals};
use crate::analysis::{Alone, Finding, Plan, Sandboxed, Subject, company};
use crate::guest::libtest::ShouldPanic;
use crate::report::describe::Described;
use crate::report::{Report, TestReport, Verdict, Volume};
use crate::sandbox::{Entry, HostError, Outcome, Test, Watch, interrupt};
use crate::world::units::count;
use crate::world::{Factor, World};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub type Analysis<'a> = &'a (dyn Fn(&dyn Subject, &Plan) -> Result<Finding, HostError> + Sync);

/// One test, with the inputs and the plan that apply to it.
pub struct Case {
    pub module: Arc<Module>,
    pub test: Test,
    pub plan: Plan,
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
        cases.push(Case { module: Arc::clone(module), test, plan });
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
    let mut tests = selected.collect::<Result<Vec<_>, _>>()?;
    // A filter is there to save time, so the rest run only if a selected test is seen to use something.
    if tests.iter().any(|test| !test.footprint.uses.is_empty()) {
        let rest = others.par_iter().with_max_len(1).map(|test| alone(&first.module, test));
        tests.extend(rest.collect::<Result<Vec<_>, _>>()?);
    }
    let hooked = &first.module.sandbox.guest().hooked;
    let all = company(&tests, hooked.threads, hooked.beside);
    cases.iter_mut().zip(all).for_each(|(case, company)| case.plan.scope.company = company);
    Ok(())
}

fn alone<'a>(module: &Module, test: &'a Test) -> Result<Alone<'a>, HostError> {
    let run = module.sandbox.run(test, World::BASELINE, Watch { footprint: true, ..Watch::default() })?;
    let returns = run.outcome == Outcome::Pass
        && matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. });
    Ok(Alone { name: &test.name, footprint: run.footprint, returns })
}

impl Case {
    fn examine(&self, analysis: Analysis) -> Result<TestReport, HostError> {
        let Case { module, test, plan } = self;
        let described = Described { module: &module.source.name, test, naming: &Named::of(module, test) };
        let mut report = match &test.ignored {
            Some(reason) => described.ignored(reason),
            None => described.finding(analysis(&Sandboxed { sandbox: module.sandbox.clone(), test }, plan)?),
        };
        report.package = module.source.target.as_ref().map(|target| target.package.clone());
        Ok(report)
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
        let report = match (!interrupt::is_asked()).then(|| case.examine(analysis)) {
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
