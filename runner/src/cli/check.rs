//! `check` and `attribute`, which differ only in the analysis that each test gets.

use super::Error;
use super::modules::{Jobs, Module, Source};
use super::naming::Named;
use super::options::{Machine, Sampling, Worlds};
use super::output::Output;
use super::selection::Selection;
use crate::analysis::{Finding, Plan, Sandboxed, Subject};
use crate::report::describe::Described;
use crate::report::{FORMAT, Report, TestReport, Verdict, human, text};
use crate::sandbox::{Entry, HostError, Test};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// Test binaries or commands, as .wasm or .wat [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Select the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Select the tests whose name is the filter
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selection: Selection,
}

type Analysis = fn(&dyn Subject, &Plan) -> Result<Finding, HostError>;

pub fn execute(args: &Args, analysis: Analysis) -> Result<u8, Error> {
    args.output.prepare()?;
    let inputs = args.machine.inputs(&args.args)?;
    let sources = Source::all(&args.files, &args.selection)?;
    let start = Instant::now();
    let report = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let progress = progress_bar();
        let mut modules = Vec::new();
        for source in &sources {
            progress.set_message(format!("compiling {}", text::inline(&source.name)));
            let module = source.load(engines, &args.machine, &inputs)?;
            let mut tests = module.sandbox.tests()?;
            tests.retain(|test| args.selects(&module, test));
            progress.inc_length(tests.len() as u64);
            modules.push((module, tests));
        }
        args.examine(&modules, analysis, &progress)
    })?;
    args.output.write(&report, |report| human::report(report, start.elapsed()))?;
    Ok(report.exit_code() as u8)
}

/// It draws only where standard error is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} tests  {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

impl Args {
    /// A filter may also be a name as reports print it, with its module.
    fn selects(&self, module: &Module, test: &Test) -> bool {
        let matches = |filter: &String| {
            let in_module = filter.strip_prefix(&module.name).and_then(|rest| rest.strip_prefix("::"));
            if self.exact {
                test.name == *filter || in_module == Some(&test.name)
            } else {
                test.name.contains(filter) || in_module.is_some_and(|rest| test.name.starts_with(rest))
            }
        };
        self.filter.is_empty() || self.filter.iter().any(matches)
    }

    fn examine(
        &self,
        modules: &[(Module, Vec<Test>)],
        analysis: Analysis,
        progress: &ProgressBar,
    ) -> Result<Report, Error> {
        let all =
            modules.iter().flat_map(|(module, tests)| tests.iter().map(move |test| Named { module, test }));
        let (worlds, flaky) = (AtomicU64::new(0), AtomicU64::new(0));
        let add = |counter: &AtomicU64, more| counter.fetch_add(more, Ordering::Relaxed) + more;
        progress.set_message("");
        let reports = all.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(|named| {
            let report = self.examine_one(&named, analysis)?;
            let is_flaky = report.verdict == Verdict::Flaky;
            progress.set_message(format!(
                "{} worlds, {} flaky",
                add(&worlds, report.runs),
                add(&flaky, is_flaky.into())
            ));
            progress.inc(1);
            Ok(report)
        });
        let tests = reports.collect::<Result<Vec<_>, Error>>()?;
        Ok(Report { format: FORMAT, notes: self.notes(modules, &tests), tests })
    }

    fn examine_one(&self, named: &Named, analysis: Analysis) -> Result<TestReport, HostError> {
        let Named { module, test } = *named;
        let described = Described { module: &module.name, test, naming: named };
        if test.ignored.is_some() {
            return Ok(described.ignored());
        }
        let plan = self.sampling.plan(&self.worlds, module.sandbox.inputs(), test);
        Ok(described.finding(analysis(&Sandboxed { sandbox: &module.sandbox, test }, &plan)?))
    }

    fn notes(&self, modules: &[(Module, Vec<Test>)], reports: &[TestReport]) -> Vec<String> {
        let mut notes = Vec::new();
        for (module, tests) in modules {
            let name = &module.name;
            notes.extend(module.notes());
            if tests.iter().any(|test| test.entry == Entry::Libtest) {
                notes.push(format!(
                    "{name}: libtest runs some of its tests, and libtest's own reads count as theirs"
                ));
            }
            let causes = reports.iter().filter(|test| test.module == *name).flat_map(|test| &test.causes);
            if causes.flat_map(|cause| &cause.sites).any(|site| site.frame.line.is_none()) {
                notes.push(format!(
                    "{name}: it has no debug information for your code, so sites have no line; build it with \
                     `-g`, or with `debug = \"line-tables-only\"` in its Cargo profile"
                ));
            }
        }
        if reports.is_empty() && !self.filter.is_empty() {
            notes.push("no test matches `--filter`".to_owned());
        }
        notes
    }
}
