//! `check` and `attribute`, which differ only in the analysis that each test gets.

use super::confirm::NativeTests;
use super::examine::{Examined, examine};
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
use crate::engine::session::loading::cases::{Case, cases};
use crate::engine::session::loading::modules::{ModuleFile, ModuleFiles};
use crate::engine::session::partition::Partitioner;
use crate::engine::session::stored::own_files::is_own_file;
use crate::engine::session::stored::regressions::Regressions;
use crate::engine::{Plan, Sandboxed, Subject, attribute, check_part, explain_world};
use crate::report::{Report, Shard, ShardWorlds, TestId};
use crate::wasm::{Engines, LibtestArgs, Test};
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
    let (cases, mut report) = session.with_workers(|engines| {
        let (mut cases, notes) = options.cases(session, sources, &regressions, engines)?;
        let mut examined = analyse(session, options, &mut cases)?;
        examined.report.notes.extend(notes);
        if !examined.report.interrupted {
            add_coverage(&options.coverage, &cases, &mut examined)?;
        }
        Ok((cases, examined.report))
    })?;
    let took = start.elapsed();
    if options.token.is_none() {
        let (request, args, selects) =
            (&options.request, &options.args, &|test: &_| options.filter.selects(test));
        OtherTargets { session, request, regressions: &regressions, args, selects }
            .revisit(sources, &mut report)?;
    }
    sources.describe(&mut report);
    report.unbuilt.extend(cases.iter().filter_map(Case::unbuilt));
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
    if report.shard.as_ref().map_or(cases.len(), |shard| shard.tests) == 0
        && !options.filter.filter.is_empty()
    {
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

    /// The selected tests of all modules or, with the token of `--from`, its test. Then the notes on regressions.
    fn cases(
        &self,
        session: &Session,
        sources: &ModuleFiles,
        regressions: &Regressions,
        engines: &Engines,
    ) -> Result<(Vec<Case>, Vec<String>), Error> {
        let token = self.token.as_ref();
        let of_source = |source: &ModuleFile| {
            if !source.may_have(|test| self.filter.selects(&source.id_of(&test.name))) {
                return Ok((Vec::new(), Vec::new()));
            }
            session.emit(SessionEvent::ModuleLoading { name: &source.name });
            let module = source.load(session, engines, &self.args)?;
            if let Some(token) = token {
                let test = Vec::from_iter(module.test_of(&token.origin)?);
                return Ok::<_, Error>((cases(session, &module, test, |_| true)?, Vec::new()));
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
            let gone = regressions
                .of_tests_that_are_gone(&module, tests.values().chain(sources.doctests_beside(source)));
            let is_selected = |test: &Test| {
                selected.contains_key(&test.name) && self.filter.selects(&source.id_of(&test.name))
            };
            Ok((cases(session, &module, tests.into_values().collect(), is_selected)?, gone))
        };
        let (mut all, mut notes) = (Vec::new(), Vec::new());
        // Of several errors the first module's is reported, whichever worker was quicker.
        let candidates = token
            .map_or_else(|| Ok(sources.list.iter().collect()), |token| sources.named_by(&token.origin))?;
        for of_one in candidates.into_par_iter().with_max_len(1).map(of_source).collect::<Vec<_>>() {
            let (cases, gone) = of_one?;
            all.extend(cases);
            notes.extend(gone);
        }
        // The doctests of one library may come from several modules.
        all.chunk_by_mut(|one: &Case, other| {
            one.module.source.target.is_some() && one.module.source.target == other.module.source.target
        })
        .for_each(|cases| cases.sort_by(|one, other| one.test.name.cmp(&other.test.name)));
        notes.sort();
        notes.dedup();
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

/// Drops the cases of other shards, and reports on the rest.
fn analyse(session: &Session, options: &CheckOptions, cases: &mut Vec<Case>) -> Result<Examined, Error> {
    let (token, mut partitioner) =
        (options.token.as_ref(), options.partition.map(|it| Partitioner::new(it, &options.job)));
    // Worlds are split only under `--runs`. No shard could tell where a budget ends them without running them all.
    let splits_worlds =
        options.mode == CheckMode::Check && matches!(&cases[..], [only] if only.plan.runs.is_some());
    let stride = partitioner.as_ref().filter(|_| splits_worlds).map(|it| it.partition.stride());
    partitioner.iter_mut().for_each(|partitioner| partitioner.keep_ours(cases, stride.is_some()));
    let (covered, remark) = (OnceLock::new(), OnceLock::new());
    let analysis = |subject: &dyn Subject, plan: &Plan| {
        match token.map(|token| explain_world(subject, plan, &token.world)).transpose()? {
            Some(Some(finding)) => return Ok(finding),
            Some(None) => _ = remark.set("the world of `--from` agrees with the baseline, so it has no cause; other worlds were sampled"),
            None => {}
        }
        if options.mode == CheckMode::Attribute {
            return attribute(subject, plan);
        }
        let (finding, part) = check_part(subject, plan, stride)?;
        _ = part.map(|part| covered.set(part));
        Ok(finding)
    };
    let mut examined = examine(session, cases, &analysis)?;
    let report = &mut examined.report;
    report.notes.extend(remark.into_inner().map(str::to_owned));
    let worlds =
        covered.into_inner().map(|it| ShardWorlds { ended_at: it.ended_at, first_chosen: it.first_chosen });
    report.shard = partitioner.map(|partitioner| Shard { worlds, ..partitioner.shard() });
    Ok(examined)
}

/// Runs some worlds of each test again, with probes. The report has one test for each case, in their order.
fn add_coverage(options: &CoverageOptions, cases: &[Case], examined: &mut Examined) -> Result<(), Error> {
    let Examined { report, worlds } = examined;
    let tests =
        cases.iter().zip(&*worlds).zip(&mut report.tests).map(|((case, worlds), test)| (case, worlds, test));
    let mut tests = Vec::from_iter(tests.filter(|(.., test)| options.applies_to(test.verdict)));
    let program = |case: &Case| Arc::as_ptr(case.module.sandbox.program());
    for tests in tests.chunk_by_mut(|one, other| program(one.0) == program(other.0)) {
        let module = &tests[0].0.module;
        let probed = module.source.with_probes(module.sandbox.program())?;
        if probed.guest().blocks.is_empty() {
            report.notes.push(format!(
                "{}: it has no lines of yours, so no coverage; build it with `-g`",
                module.source.name
            ));
            continue;
        }
        tests.par_iter_mut().try_for_each(|(case, worlds, test)| {
            let subject = Sandboxed::new(case.module.sandbox.running(&probed), &case.test);
            options.measure(&probed, &subject, &case.plan, worlds, test)
        })?;
    }
    Ok(())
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
