//! `check` and `attribute`, which differ only in the analysis that each test gets.

use super::Error;
use super::call::Call;
use super::changes::Changes;
use super::confirm::Twins;
use super::coverage::Wanted;
use super::examine::{Analysis, cases, examine, progress_bar};
use super::modules::{Sources, already_built};
use super::naming::read_saved;
use super::options::{Filter, Machine, Sampling, Worlds};
use super::output::Output;
use super::selection::Selection;
use super::workers::Jobs;
use crate::analysis::{Plan, Subject, explain_world};
use crate::report::{human, text};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// Test binaries or commands, as .wasm or .wat [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    /// Arguments for the guest
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
    /// Explain the world of this recording or token, and sample others only if it agrees with the baseline
    #[arg(long, value_name = "FILE")]
    from: Option<String>,
    #[command(flatten)]
    filter: Filter,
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
    /// Also build natively: rerun the failing tests there, and list the tests that `cfg` removed
    #[arg(long, help_heading = "Cargo")]
    confirm_native: bool,
    /// Say whether each failing test ran any code that changed since this git revision
    #[arg(long, value_name = "REV", help_heading = "Coverage")]
    since: Option<String>,
    /// Give the share of each test's code that all worlds run alike, and the line where two first part
    #[arg(long, help_heading = "Coverage")]
    coverage: bool,
}

pub fn execute(call: &Call, analysis: Analysis) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    if let (Some(file), true) = (args.files.first(), args.confirm_native) {
        return Err(already_built("--confirm-native", file));
    }
    args.output.prepare(&args.files)?;
    let folder = args
        .selection
        .request()
        .manifest_path
        .and_then(|it| Some(std::path::absolute(it).ok()?.parent()?.to_owned()));
    let changes =
        args.since.as_ref().map(|it| Changes::since(it, &folder.unwrap_or(".".into()))).transpose()?;
    let (token, recording) = args.from.as_deref().map(read_saved).transpose()?.unzip();
    let sources = Sources::recorded(&args.files, &args.selection, recording.flatten())?;
    let was_sampled = AtomicBool::new(false);
    let analysis = &|subject: &dyn Subject, plan: &Plan| {
        let explained = token.as_ref().map(|token| explain_world(subject, plan, &token.world)).transpose()?;
        was_sampled.fetch_or(matches!(explained, Some(None)), Ordering::Relaxed);
        explained.flatten().map_or_else(|| analysis(subject, plan), Ok)
    };
    let start = Instant::now();
    let (cases, mut report) = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let progress = progress_bar();
        let mut all = Vec::new();
        for source in &sources.list {
            progress.set_message(format!("compiling {}", text::inline(&source.name)));
            let module = source.load(engines, &args.machine, &args.args)?;
            let (tests, others) = match &token {
                Some(token) => (Vec::from_iter(module.test_of(&token.origin)?), Vec::new()),
                None => module
                    .sandbox
                    .tests()?
                    .into_iter()
                    .partition(|test| args.filter.selects(&source.name, &test.name)),
            };
            all.extend(cases(call, &module, tests, &others)?);
        }
        if token.is_some() && all.is_empty() {
            return Err(Error::usage(
                "the test of `--from` is not in the module",
                "name the module that it came from",
            ));
        }
        let mut report = examine(call, &all, analysis, &progress)?;
        if !report.interrupted {
            Wanted { changes: changes.as_ref(), stability: args.coverage }.add_to(&mut report, &all)?;
        }
        Ok((all, report))
    })?;
    let took = start.elapsed();
    if was_sampled.into_inner() {
        report.notes.push(
            "the world of `--from` agrees with the baseline, so it has no cause; other worlds were sampled"
                .to_owned(),
        );
    }

    if let Some((workspace, built)) = &sources.cargo {
        report.from_cargo = true;
        report.notes.splice(..0, built.notes.iter().cloned());
        report.unbuilt = sources.unbuilt();
        if args.confirm_native && !report.interrupted {
            let twins = Twins {
                workspace,
                request: &args.selection.request(),
                cases: &cases,
                unbuilt: &built.unbuilt,
                args: &args.args,
                selects: &|module, test| args.filter.selects(module, test),
                timeout: args.machine.limits().timeout,
            };
            // What was found so far still stands.
            if let Err(error) = twins.confirm(&mut report) {
                report.notes.push(format!("nothing was confirmed natively: {error}"));
            }
        }
    }
    if cases.is_empty() && !args.filter.filter.is_empty() {
        report.notes.push("no test matches `--filter`".to_owned());
    }
    args.output.write(&report, |report| human::report(report, took))?;
    Ok(report.exit_code() as u8)
}
