//! `reduce`: shrinks a program's standard input while it stays flaky, or keeps failing the same way.

use super::call::Call;
use super::ci::publish::render;
use super::files::read_bounded;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFile};
use super::naming::{Named, shorten, wants_short_tokens};
use super::options::{Chance, Comparing, Sampling, Worlds};
use super::output::{Format, deliver, warn};
use super::results::Results;
use super::workers::Jobs;
use super::{Error, progress, signals, values};
use crate::engine;
use crate::engine::{Finding, Goal, Sandboxed, Subject, reduce_input};
use crate::report::describe::Described;
use crate::report::render::{html, json};
use crate::report::{ExitCode, FORMAT, Likelihood, Reduction, Report, Verbosity};
use crate::wasm::{Test, interrupt};
use clap::value_parser;
use ndwasm_model::units::count;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The reducer holds eight bytes for each of the input's, for each candidate under way.
const LARGEST_INPUT: u64 = 64 << 20;

#[derive(clap::Args)]
#[command(mut_arg("stdin", |stdin| stdin.hide(true)))]
pub struct Args {
    /// A command that reads standard input, as .wasm or .wat
    #[arg(value_name = "WASM")]
    file: PathBuf,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// The input to reduce, text or binary, or - for your standard input. It is never changed
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
    /// Where the smallest input so far is kept. Other bugs are saved beside it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Stop after this long, with the best so far [default: no limit]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// The format of the report on standard output [default: human]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    chance: Chance,
    #[command(flatten)]
    worlds: Worlds,
    /// How many worlds an input gets to show that it is flaky [default: as many as its bug needs]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = "Worlds")]
    runs: Option<u64>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT", help_heading = "Worlds")]
    compare: Option<Comparing>,
    #[command(flatten)]
    machine: RunArgs,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let deadline = args.budget.and_then(|budget| Instant::now().checked_add(budget));
    let goal = Goal { probability: args.chance.probability()?, deadline };
    if args.machine.stdin.is_some() {
        return Err(Error::usage(
            "`reduce` gives the guest its standard input",
            "name the file with `--input`, not `--stdin`",
        ));
    }
    let input = read_bounded(&args.input, "--input", LARGEST_INPUT)?;
    let source = if args.input.as_os_str() == "-" { Path::new(crate::platform::STDIN) } else { &args.input };
    let mut results = Results::new(&args.output, source)?;
    let (report, reduced) = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let module = ModuleFile::of_file(&args.file, None)?.load(engines, &args.machine, &args.args)?;
        module.notes().iter().for_each(|note| warn(note));
        args.reduce(call, &module, &input, goal, &mut results)
    })?;
    let as_tests = || Report::of(vec![report.test.clone()]);
    deliver(&[(args.format.unwrap_or(Format::Human), None)], |format| match format {
        Format::Human => {
            let mut report = report.clone();
            if wants_short_tokens() {
                shorten(&mut report.test);
            }
            report.human(&reduced, results.seconds())
        }
        Format::Json => json::render(&report),
        Format::Html => html::render(&as_tests(), &report.history),
        Format::Junit | Format::Sarif => render(&as_tests(), format, None),
    })?;
    Ok(if report.probability.is_some_and(|it| !it.met) { ExitCode::Flaky } else { ExitCode::Success } as u8)
}

impl Args {
    fn reduce(
        &self,
        call: &Call,
        module: &Module,
        input: &[u8],
        goal: Goal,
        results: &mut Results,
    ) -> Result<(Reduction, Vec<u8>), Error> {
        let test = Test::command();
        let scope = self.worlds.scope(module.sandbox.inputs(), &call.config);
        let plan = Sampling::of(self.runs, self.compare).plan(&self.worlds, scope, &test, false);
        let bare = Sandboxed::new(module.sandbox.clone(), &test);
        let (subject, progress) = (bare.given(input, Duration::MAX), progress::line());
        progress.set_message("looking for the bug");
        let show = |line: &str, lasts: bool| {
            progress.set_message(format!("now {}", line.split_once(" s ").unwrap_or_default().1.trim()));
            if lasts && !Verbosity::Quiet.is_chosen() {
                progress.suspend(|| _ = writeln!(std::io::stderr(), "{line}"));
            }
        };
        signals::allow_winding_up();
        let reduction =
            reduce_input(&*subject, &plan, input, goal, &mut |progress| results.take(progress, show));
        progress.finish_and_clear();
        results.error.take().map_or(Ok(()), Err)?;
        if let (Err(_), Some(best), true) = (&reduction, results.history.last(), interrupt::is_asked()) {
            warn(&format!(
                "the smallest input so far has {}, and is in {}",
                count(best.bytes, "byte"),
                self.output.display()
            ));
        }
        let reduction = reduction?.map_err(|finding| self.has_no_bug(finding))?;

        // The replay command reads the reduced input from where it now lies.
        let mut machine = self.machine.clone();
        machine.stdin = Some(self.output.clone());
        let module = &module.with(&machine)?;
        let described = Described { test: &test, naming: &Named::of(module, &test) };
        let likelihood =
            goal.probability.zip(reduction.likelihood).map(|(asked, it)| Likelihood::of(asked, it));
        let test = described.finding(reduction.finding);
        let report = Reduction {
            format: FORMAT,
            output: self.output.display().to_string(),
            original_bytes: input.len() as u64,
            bytes: reduction.input.len() as u64,
            calls: reduction.calls,
            cut_short: reduction.cut_short,
            probability: likelihood,
            history: results.history.clone(),
            others: results.others.clone(),
            test,
        };
        Ok((report, reduction.input))
    }

    fn has_no_bug(&self, finding: Finding) -> Error {
        let lead = format!("{} is neither flaky nor failing", self.input.display());
        match (finding.verdict, finding.incident) {
            (_, Some(incident)) => Error::usage(
                format!(
                    "{lead}, since its run is stopped: {}",
                    incident.excuse.map_or(incident.outcome.to_string(), |it| it.to_string())
                ),
                "a limit is no failure; raise it, or have the program panic before it is reached",
            ),
            (engine::Verdict::Deterministic, _) => Error::usage(
                format!("{lead}: the program passes with it, and makes no choice"),
                "see what it does with `ndwasm run WASM --stdin FILE`; its arguments go after `--`",
            ),
            _ => Error::usage(
                format!("{lead}: the program passes alike with it in {}", count(finding.runs, "world")),
                "try more worlds with `--runs N`, or wider ones with `--extreme`",
            ),
        }
    }
}
