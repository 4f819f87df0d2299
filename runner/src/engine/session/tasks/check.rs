//! `check` and `attribute`, which differ only in the analysis that each test gets.

use super::by_module::{Prepared, join, take_cases};
use super::confirm::NativeTests;
use super::revisit::OtherTargets;
use crate::cargo::{self, Request};
use crate::engine::coverage::changes::Changes;
use crate::engine::coverage::measure::CoverageOptions;
use crate::engine::session::accepted::accept;
use crate::engine::session::config::partition::Partition;
use crate::engine::session::config::settings::{CargoSettings, FilterSettings, RegressionSettings};
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::SessionEvent;
use crate::engine::session::examine::{Examined, examine};
use crate::engine::session::loading::cases::{Case, cases};
use crate::engine::session::loading::modules::{ModuleFile, ModuleFiles};
use crate::engine::session::partition::Partitioner;
use crate::engine::session::stored::own_files::is_own_file;
use crate::engine::session::stored::regressions::Regressions;
use crate::engine::session::stored::results::{ModuleResult, Results};
use crate::engine::{Plan, Sandboxed, Subject, attribute, check_in_turns, explain_world};
use crate::report::{Report, Shard, ShardWorlds, TestId, Verdict};
use crate::wasm::{Engines, LibtestArgs, Test, interrupt};
use ndwasm_model::token::Token;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckMode {
    /// Explain the first disagreement of each test.
    Check,
    /// Vary one factor at a time, and explain every cause.
    Attribute,
}

pub struct CheckOptions {
    pub mode: CheckMode,
    /// The guest's arguments.
    pub args: Vec<String>,
    pub filter: FilterSettings,
    pub partition: Option<Partition>,
    /// From `--from`: the only test to check, and the world to explain first.
    pub token: Option<Token>,
    pub coverage: CoverageOptions,
    pub regressions: RegressionSettings,
    /// What Cargo was asked to build. It may have to build that for the host or for another target too.
    pub request: Request,
    pub confirm_native: bool,
    /// Whether to check a module even if its stored result still holds.
    pub fresh: bool,
    /// Describes the job, so that `merge` can tell the shards of different ones apart.
    pub job: String,
}

pub struct Checked {
    pub report: Report,
    /// Without the time that Cargo took.
    pub took: Duration,
}

pub fn check_modules(
    session: &Session,
    sources: &ModuleFiles,
    options: &CheckOptions,
) -> Result<Checked, Error> {
    let start = Instant::now();
    let native_only = options.native_only(sources)?;
    let regressions = options.regressions.load(sources.root())?;
    let results = options.results(session, sources, &regressions);
    let (cases, mut report) = session.with_workers(|engines| {
        let recall = |source| results.as_ref().filter(|_| !options.fresh)?.recall(source);
        let prepare = |source| match recall(source) {
            Some(result) => Ok(Prepared { result, ..Prepared::default() }),
            None => options.prepare(session, sources, source, &regressions, engines),
        };
        let origin = options.token.as_ref().map(|token| &token.origin);
        let candidates =
            origin.map_or_else(|| Ok(sources.list.iter().collect()), |origin| sources.named_by(origin))?;
        // Of several errors the first module's is reported, whichever worker was quicker.
        let prepared: Vec<_> = candidates.into_par_iter().with_max_len(1).map(prepare).collect();
        let mut modules = prepared.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut cases = take_cases(&mut modules);
        if origin.is_some() && cases.is_empty() {
            return Err(Error::usage(
                "the test of `--from` is not in the module",
                "name the module that it came from",
            ));
        }
        regressions.give(&mut cases);
        let report = analyse(session, options, &mut cases, modules, results.as_ref())?;
        Ok((cases, report))
    })?;
    let took = start.elapsed();
    let selected =
        report.shard.as_ref().map_or(report.tests.len() + report.unfinished.len(), |shard| shard.tests);
    if options.token.is_none() {
        let (request, args, selects) =
            (&options.request, &options.args, &|test: &_| options.filter.selects(test));
        OtherTargets { session, request, regressions: &regressions, args, selects }
            .revisit(sources, &mut report)?;
    }
    sources.describe(&mut report);
    accept(session.config, &mut report);
    (report.from_cargo, report.native_only) = (sources.cargo.is_some(), native_only);
    if let (Some((workspace, _)), true, false) = (&sources.cargo, options.confirm_native, report.interrupted)
    {
        let native = NativeTests {
            workspace,
            request: &options.request,
            cases: &cases,
            args: &options.args,
            selects: &|test| options.filter.selects(test),
            timeout: session.settings().run.limits().timeout,
        };
        // What was found so far still stands.
        if let Err(error) = native.confirm(&mut report) {
            report.notes.push(format!("nothing was confirmed natively: {error}"));
        }
    }
    if selected == 0 && !options.filter.filter.is_empty() {
        report.notes.push("no test matches `--filter`".to_owned());
    }
    report.find_namesakes();
    Ok(Checked { report, took })
}

impl CheckOptions {
    /// The selected tests that `cfg` removes.
    fn native_only(&self, sources: &ModuleFiles) -> Result<Vec<TestId>, Error> {
        let Some((workspace, built)) = sources.cargo.as_ref().filter(|_| self.token.is_none()) else {
            return Ok(Vec::new());
        };
        let by_args = LibtestArgs::of(&self.args);
        let all = cargo::native_only(workspace, built)?.into_iter();
        Ok(all.filter(|test| self.filter.selects(test) && by_args.selects(&test.name)).collect())
    }

    /// The stored results, unless the call wants more of a module than its tests' verdicts.
    fn results<'a>(
        &self,
        session: &'a Session,
        sources: &'a ModuleFiles,
        regressions: &'a Regressions,
    ) -> Option<Results<'a>> {
        // Each field is named, so that a new one cannot be left out of the key unseen.
        let CheckOptions {
            mode,
            args,
            filter,
            partition,
            token,
            coverage,
            confirm_native,
            regressions: _,
            request: _,
            fresh: _,
            job: _,
        } = self;
        let is_plain =
            partition.is_none() && token.is_none() && !confirm_native && !coverage.applies_to(Verdict::Flaky);
        is_plain
            .then(|| Results::of(session, sources, regressions, &format!("{:?}", (mode, args, filter))))?
    }

    /// Loads a module, and finds its selected tests or, with the token of `--from`, that one's test.
    fn prepare(
        &self,
        session: &Session,
        sources: &ModuleFiles,
        source: &ModuleFile,
        regressions: &Regressions,
        engines: &Engines,
    ) -> Result<Prepared, Error> {
        if !source.may_have(|test| self.filter.selects(&source.id_of(&test.name))) {
            return Ok(Prepared::default());
        }
        session.emit(SessionEvent::ModuleLoading { name: &source.name });
        let module = source.load(session, engines, &self.args)?;
        if let Some(token) = &self.token {
            let Some(own) = module.test_of(&token.origin)? else { return Ok(Prepared::default()) };
            // The others take part in pairing, as under a filter. A recording may be of a whole test binary.
            let (name, all) = (own.name.clone(), module.sandbox.tests()?);
            let tests = if all.iter().any(|test| test.name == name) { all } else { vec![own] };
            return Ok(Prepared {
                cases: cases(session, &module, tests, |test| test.name == name)?,
                ..Prepared::default()
            });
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
        let notes = regressions
            .of_tests_that_are_gone(&module, tests.values().chain(sources.doctests_beside(source)));
        let is_selected =
            |test: &Test| selected.contains_key(&test.name) && self.filter.selects(&source.id_of(&test.name));
        let cases = cases(session, &module, tests.into_values().collect(), is_selected)?;
        Ok(Prepared {
            module: Some(module),
            cases,
            result: ModuleResult { notes, ..ModuleResult::default() },
        })
    }
}

/// Drops the cases of other shards, and reports on the rest and on what is known of `modules`.
fn analyse(
    session: &Session,
    options: &CheckOptions,
    cases: &mut Vec<Case>,
    modules: Vec<Prepared>,
    results: Option<&Results>,
) -> Result<Report, Error> {
    let (token, mut partitioner) =
        (options.token.as_ref(), options.partition.map(|it| Partitioner::new(it, &options.job)));
    // Worlds are split only under `--runs`. No shard could tell where a budget ends them without running them all.
    let splits_worlds =
        options.mode == CheckMode::Check && matches!(&cases[..], [only] if only.plan.runs.is_some());
    let stride = partitioner.as_ref().filter(|_| splits_worlds).map(|it| it.partition.stride());
    partitioner.iter_mut().for_each(|partitioner| partitioner.keep_ours(cases, stride.is_some()));
    let remark = OnceLock::new();
    let analysis = |subject: &dyn Subject, plan: &Plan, paused: Option<_>| {
        let token = token.filter(|_| paused.is_none());
        match token.map(|token| explain_world(subject, plan, &token.world)).transpose()? {
            Some(Some(finding)) => return Ok(finding.into()),
            Some(None) => _ = remark.set("the world of `--from` agrees with the baseline, so it has no cause; other worlds were sampled"),
            None => {}
        }
        match options.mode {
            CheckMode::Attribute => attribute(subject, plan).map(Into::into),
            CheckMode::Check => check_in_turns(subject, plan, stride, paused),
        }
    };
    let mut examined = examine(session, cases, &analysis)?;
    let covered = examined.iter_mut().flatten().find_map(|test| test.covered.take());
    let mut notes = Vec::from_iter(remark.into_inner().map(str::to_owned));
    if !interrupt::is_asked() {
        notes.extend(add_coverage(&options.coverage, cases, &mut examined)?);
    }
    let mut report = join(session, modules, cases, examined, results);
    report.notes.extend(notes);
    let worlds = covered.map(|it| ShardWorlds { ended_at: it.ended_at, first_chosen: it.first_chosen });
    report.shard = partitioner.map(|partitioner| Shard { worlds, ..partitioner.shard() });
    Ok(report)
}

/// Runs some worlds of each test again, with probes. Gives the notes on that.
fn add_coverage(
    options: &CoverageOptions,
    cases: &[Case],
    examined: &mut [Option<Examined>],
) -> Result<Vec<String>, Error> {
    let tests = cases.iter().zip(examined).filter_map(|(case, test)| Some((case, test.as_mut()?)));
    let mut tests = Vec::from_iter(tests.filter(|(_, test)| options.applies_to(test.report.verdict)));
    let (program, mut notes) = (|case: &Case| Arc::as_ptr(case.module.sandbox.program()), Vec::new());
    for tests in tests.chunk_by_mut(|one, other| program(one.0) == program(other.0)) {
        let module = &tests[0].0.module;
        let probed = module.source.with_probes(module.sandbox.program())?;
        if probed.guest().blocks.is_empty() {
            notes.push(format!(
                "{}: it has no lines of yours, so no coverage; build it with `-g`",
                module.source.name
            ));
            continue;
        }
        tests.par_iter_mut().try_for_each(|(case, test)| {
            let subject = Sandboxed::new(case.module.sandbox.running(&probed), &case.test);
            options.measure(&probed, &subject, &case.plan, &test.worlds, &mut test.report)
        })?;
    }
    Ok(notes)
}

/// What has changed since `revision`, in the repository of the manifest or else of the current directory.
pub fn changes_since(revision: &str, cargo: &CargoSettings) -> Result<Changes, Error> {
    let directory =
        cargo.manifest_path.as_ref().and_then(|it| Some(std::path::absolute(it).ok()?.parent()?.to_owned()));
    Changes::since(revision, &directory.unwrap_or(".".into()), is_own_file).map_err(|cause| {
        let help =
            "run it in a git repository, and name a commit that is there, such as `HEAD` or `origin/main`";
        Error::usage(format!("cannot tell what changed since `{revision}`: {cause}"), help)
    })
}
