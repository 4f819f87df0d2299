//! `check` and `attribute`, which differ only in the analysis that each test gets.

use super::accepted::accept;
use super::call::Call;
use super::cases::{Case, cases};
use super::changes::Changes;
use super::ci::partition::{Partitioner, Sharding};
use super::ci::publish::Publishing;
use super::ci::regressions::Saving;
use super::confirm::NativeTests;
use super::coverage::Wanted;
use super::examine::examine;
use super::machine::RunArgs;
use super::modules::{ModuleFile, ModuleFiles, already_built};
use super::naming::{read_saved, with_recorded_values};
use super::options::{Filter, Sampling, Worlds};
use super::recording::Recording;
use super::selection::Selection;
use super::workers::Jobs;
use super::{Error, progress, protect};
use crate::cargo;
use crate::engine::{Plan, Subject, attribute, check_part, explain_world};
use crate::report::{Report, Shard, ShardWorlds, TestId, text};
use crate::wasm::{Engines, LibtestArgs, Test};
use indicatif::ProgressBar;
use ndwasm_model::token::Token;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subcommand {
    Check,
    Attribute,
}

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
    sharding: Sharding,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    machine: RunArgs,
    #[command(flatten)]
    publishing: Publishing,
    #[command(flatten)]
    saving: Saving,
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

pub fn execute(call: &Call, subcommand: Subcommand) -> Result<u8, Error> {
    let mut args: Args = call.options(&[])?;
    args.filter = args.filter.or_bazels();
    if let (Some(file), true) = (args.files.first(), args.confirm_native) {
        return Err(already_built("--confirm-native", file));
    }
    let partitioner =
        args.sharding.partitioner(&format!("{:?}", (subcommand, &args.since, args.coverage)))?;
    if partitioner.is_some() && (args.confirm_native || args.from.is_some()) {
        return Err(Error::usage(
            "`--confirm-native` and `--from` cannot be split into shards",
            "leave out `--partition`",
        ));
    }
    if partitioner.is_some() && args.saving.save {
        return Err(Error::usage(
            "a shard cannot `--save`, since all shards must start from the same file",
            "give `--save` to `merge`",
        ));
    }
    let publisher = args.publishing.prepare()?;
    let manifest = args.selection.request().manifest_path;
    let directory = manifest.and_then(|it| Some(std::path::absolute(it).ok()?.parent()?.to_owned()));
    let changes =
        args.since.as_ref().map(|it| Changes::since(it, &directory.unwrap_or(".".into()))).transpose()?;
    let (mut token, recording) = args.from.as_deref().map(read_saved).transpose()?.unzip();
    if let Some(token) = &mut token {
        token.world = with_recorded_values(&token.world, None)?;
    }
    let recording = recording.flatten().map(|recording| Recording { masks_values: true, ..recording });
    let sources = ModuleFiles::recorded(&args.files, &args.selection, recording)?;
    protect::outputs(call, Some(&sources))?;
    let start = Instant::now();
    let native_only = args.native_only(&sources)?;
    let (cases, mut report) = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let progress = progress::bar();
        let (mut cases, notes) = args.cases(call, &sources, engines, token.as_ref(), &progress)?;
        let mut report = analyse(subcommand, &mut cases, partitioner, token.as_ref(), &progress)?;
        report.notes.extend(notes);
        if !report.interrupted {
            Wanted { changes: changes.as_ref(), stability: args.coverage }.add_to(&mut report, &cases)?;
        }
        Ok((cases, report))
    })?;
    let took = start.elapsed();
    sources.describe(&mut report);
    accept(call, &mut report);
    (report.from_cargo, report.native_only) = (sources.cargo.is_some(), native_only);
    if let (Some((workspace, _)), true) = (&sources.cargo, args.confirm_native && !report.interrupted) {
        let twins = NativeTests {
            workspace,
            request: &args.selection.request(),
            cases: &cases,
            args: &args.args,
            selects: &|test| args.filter.selects(test),
            timeout: args.machine.limits().timeout,
        };
        // What was found so far still stands.
        if let Err(error) = twins.confirm(&mut report) {
            report.notes.push(format!("nothing was confirmed natively: {error}"));
        }
    }
    if report.shard.as_ref().map_or(cases.len(), |shard| shard.tests) == 0 && !args.filter.filter.is_empty() {
        report.notes.push("no test matches `--filter`".to_owned());
    }
    report.find_namesakes();
    let saved = args.saving.save(sources.root(), &report);
    let code = publisher.publish(report, Some(took))?;
    saved.map(|()| code)
}

impl Args {
    /// The selected tests that `cfg` removes.
    fn native_only(&self, sources: &ModuleFiles) -> Result<Vec<TestId>, Error> {
        let Some((workspace, built)) = sources.cargo.as_ref().filter(|_| self.from.is_none()) else {
            return Ok(Vec::new());
        };
        let by_args = LibtestArgs::of(&self.args);
        let all = cargo::native_only(workspace, built)?.into_iter();
        Ok(all.filter(|test| self.filter.selects(test) && by_args.selects(&test.name)).collect())
    }

    /// The selected tests of all modules or, with the token of `--from`, its test. Then the notes on regressions.
    fn cases(
        &self,
        call: &Call,
        sources: &ModuleFiles,
        engines: &Engines,
        token: Option<&Token>,
        progress: &ProgressBar,
    ) -> Result<(Vec<Case>, Vec<String>), Error> {
        let regressions = self.saving.load(sources.root())?;
        let of_source = |source: &ModuleFile| {
            progress.set_message(format!("compiling {}", text::inline(&source.name)));
            let module = source.load(engines, &self.machine, &self.args)?;
            if let Some(token) = token {
                let test = Vec::from_iter(module.test_of(&token.origin)?);
                return Ok::<_, Error>((cases(call, &module, test, |_| true)?, Vec::new()));
            }
            let by_name =
                |tests: Vec<Test>| BTreeMap::from_iter(tests.into_iter().map(|it| (it.name.clone(), it)));
            let selected = by_name(module.sandbox.tests()?);
            // Arguments for the guest are a filter too.
            let mut tests = if self.args.is_empty() {
                BTreeMap::new()
            } else {
                by_name(module.sandbox.tests_selected_by(&[])?)
            };
            tests.extend(selected.clone());
            let gone = regressions.of_tests_that_are_gone(source, tests.keys());
            let is_selected = |test: &Test| {
                selected.contains_key(&test.name) && self.filter.selects(&source.id_of(&test.name))
            };
            Ok((cases(call, &module, tests.into_values().collect(), is_selected)?, gone))
        };
        let (mut all, mut notes) = (Vec::new(), Vec::new());
        // The error of the first module is the one told, whichever came sooner.
        let candidates = token
            .map_or_else(|| Ok(sources.list.iter().collect()), |token| sources.named_by(&token.origin))?;
        for of_one in candidates.into_par_iter().with_max_len(1).map(of_source).collect::<Vec<_>>() {
            let (cases, gone) = of_one?;
            all.extend(cases);
            notes.extend(gone);
        }
        if token.is_some() && all.is_empty() {
            return Err(Error::usage(
                "the test of `--from` is not in the module",
                "name the module that it came from",
            ));
        }
        regressions.give(&mut all);
        Ok((all, notes))
    }
}

/// Leaves only this shard's cases, and reports on them.
fn analyse(
    subcommand: Subcommand,
    cases: &mut Vec<Case>,
    mut partitioner: Option<Partitioner>,
    token: Option<&Token>,
    progress: &ProgressBar,
) -> Result<Report, Error> {
    // Where a budget ends a test's worlds, no shard could tell where without running them all.
    let splits_worlds =
        subcommand == Subcommand::Check && matches!(&cases[..], [only] if only.plan.runs.is_some());
    let stride = partitioner.as_ref().filter(|_| splits_worlds).map(|it| it.partition.stride());
    partitioner.iter_mut().for_each(|partitioner| partitioner.keep_ours(cases, stride.is_some()));
    let (covered, remark) = (OnceLock::new(), OnceLock::new());
    let analysis = |subject: &dyn Subject, plan: &Plan| {
        match token.map(|token| explain_world(subject, plan, &token.world)).transpose()? {
            Some(Some(finding)) => return Ok(finding),
            Some(None) => _ = remark.set("the world of `--from` agrees with the baseline, so it has no cause; other worlds were sampled"),
            None => {}
        }
        if subcommand == Subcommand::Attribute {
            return attribute(subject, plan);
        }
        let (finding, part) = check_part(subject, plan, stride)?;
        _ = part.map(|part| covered.set(part));
        Ok(finding)
    };
    let mut report = examine(cases, &analysis, progress)?;
    report.notes.extend(remark.into_inner().map(str::to_owned));
    let worlds =
        covered.into_inner().map(|it| ShardWorlds { ended_at: it.ended_at, first_chosen: it.first_chosen });
    report.shard = partitioner.map(|partitioner| Shard { worlds, ..partitioner.shard() });
    Ok(report)
}
