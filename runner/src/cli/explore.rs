//! `explore`: generates step sequences for each harness, checks them, and reduces what it finds.

use super::accepted::accept;
use super::call::Call;
use super::ci::partition::Sharding;
use super::ci::publish::Publishing;
use super::files::replace;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFiles};
use super::naming::Named;
use super::options::{Chance, Filter, Sampling, Worlds};
use super::selection::Selection;
use super::workers::Jobs;
use super::{Error, progress, signals};
use crate::engine::Sandboxed;
use crate::engine::explore::{ExploreOptions, Explorer, Regression, describe};
use crate::report::exploration::Explored;
use crate::report::render::standalone::{HEADER, Writer};
use crate::report::{Report, TestReport, text};
use crate::wasm::{Compare, Entry, Test, interrupt};
use clap::{ValueEnum, value_parser};
use indicatif::ProgressBar;
use ndwasm_guest::wire::script::{Description, Role};
use ndwasm_model::{Factor, FactorSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const SEQUENCES: u64 = 1_000;
const STEPS: u32 = 50;
const WORLDS: u64 = 4;
/// A generated sequence is short, and one that hangs should not take the whole budget.
const TIMEOUT: Duration = Duration::from_secs(10);
const BUDGET: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(mut_arg("timeout", |timeout| timeout.help("Real time [default: 10s]")))]
pub struct Args {
    /// Test binaries with harnesses [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    trying: Trying,
    /// Write the test of each finding to this file
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    write_tests: Option<PathBuf>,
    /// Write regression tests that were stable in many worlds to this file
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    write_suite: Option<PathBuf>,
    #[command(flatten)]
    publishing: Publishing,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    chance: Chance,
    #[command(flatten)]
    machine: RunArgs,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Sequences")]
struct Trying {
    /// Exactly this many sequences for each harness [default: up to 1000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    sequences: Option<u64>,
    /// The steps of each sequence [default: 50]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    steps: Option<u32>,
    /// The worlds of each sequence, the baseline included. One that reads the clock gets one more [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// The work of one harness's sequences, as time on an ordinary core [default: 60s, or none with --sequences]
    #[arg(long, value_name = "TIME", value_parser = super::values::time)]
    budget: Option<Duration>,
    /// Leave these actions out. `sleep` is the one that lets time pass
    #[arg(long, value_name = "ACTION,...", value_delimiter = ',')]
    skip: Vec<String>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT")]
    compare: Option<Comparing>,
    /// Compare only these pools, and only at the end
    #[arg(long, value_name = "TYPE")]
    pool: Vec<String>,
    /// Give every sequence all actions, and not a random half of them
    #[arg(long)]
    no_swarm: bool,
    /// Do not try again an action that fails
    #[arg(long)]
    no_retry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Comparing {
    /// Whether it passes
    Outcome,
    /// Also both streams, and each step
    Output,
    /// Each result, and all pools after each step
    Steps,
    /// The pools after the last step
    Final,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let mut args: Args = call.options(&[])?;
    args.filter = args.filter.or_bazels();
    let (mut partitioner, publisher) = (args.sharding.partitioner("explore")?, args.publishing.prepare()?);
    args.chance.probability()?;
    args.write_tests.iter().chain(&args.write_suite).try_for_each(|path| require_ours(path))?;
    let sources = ModuleFiles::find(&args.files, &args.selection)?;
    super::protect::outputs(call, Some(&sources))?;
    let (start, mut suite, mut names) = (Instant::now(), Vec::new(), Names::default());
    let mut report = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let (progress, mut report) = (progress::line(), Report::of(Vec::new()));
        for source in sources.list.iter().filter(|source| !interrupt::is_asked() && source.may_have_harness())
        {
            progress.set_message(format!("compiling {}", text::inline(&source.name)));
            let module = source.load(engines, &args.machine, &[])?;
            let is_wanted = |test: &Test| {
                !interrupt::is_asked()
                    && module.has_harness(test)
                    && args.filter.selects(&source.id_of(&test.name))
            };
            for test in module.sandbox.tests()?.into_iter().filter(is_wanted) {
                let own: Args = call.options(&call.overrides_for(&source.id_of(&test.name)))?;
                let mut module = module.with(&own.machine)?;
                module.sandbox = module.sandbox.with_timeout(own.machine.given_timeout().unwrap_or(TIMEOUT));
                let harness = Harness::new(module, test)?;
                names.add(&harness.description);
                let options = (&own.trying, &own.worlds, &own.chance);
                if partitioner
                    .as_mut()
                    .is_some_and(|it| !it.deal(&harness.module, &harness.test, &options, false))
                {
                    continue;
                }
                match own.explore(call, &harness, &progress, &mut suite) {
                    Err(Error::Host(_)) if interrupt::is_asked() => {}
                    explored => report.tests.push(explored?),
                }
            }
            report.notes.extend(module.notes());
        }
        Ok(report)
    })?;
    sources.describe(&mut report);
    report.shard = partitioner.map(|partitioner| partitioner.shard());
    report.interrupted = interrupt::is_asked();
    if report.interrupted {
        report.notes.push("interrupted; any later harness was not explored".to_owned());
    } else if report.shard.as_ref().map_or(report.tests.len(), |shard| shard.tests) == 0 {
        report
            .notes
            .push("no harness was found or selected; write one with `#[ndwasm_guest::harness]`".to_owned());
    } else {
        report.notes.extend(names.unknown(&args.trying));
    }
    accept(call, &mut report);

    let tests =
        report.tests.iter().flat_map(|test| &test.causes).filter_map(|cause| cause.test.clone()).collect();
    let code = publisher.publish(report, Some(start.elapsed()))?;
    write_rust(args.write_tests.as_deref(), "Each fails, or is flaky, until its bug is fixed.", tests)?;
    write_rust(
        args.write_suite.as_deref(),
        &format!("Each passed alike in {} worlds.", Regression::WORLDS),
        suite,
    )?;
    Ok(code)
}

struct Harness {
    module: Module,
    test: Test,
    description: Description,
}

impl Harness {
    fn new(module: Module, test: Test) -> Result<Harness, Error> {
        let lead = format!("the harness `{}` cannot be explored", test.name);
        if !matches!(test.entry, Entry::Direct { .. }) {
            return Err(Error::usage(
                format!("{lead}, since its test is not recognised"),
                "build it without `strip` or LTO",
            ));
        }
        let description = describe(&Sandboxed::new(module.sandbox.clone(), &test))?.map_err(|outcome| {
            let place = outcome.location().map(|it| format!(" at {it}")).unwrap_or_default();
            Error::usage(format!("{lead}: {outcome}{place}"), "fix the harness; `cargo test` runs it too")
        })?;
        Ok(Harness { module, test, description })
    }
}

/// The actions and pools of all harnesses. A name in an option need be in only one of them.
#[derive(Default)]
struct Names([Vec<String>; 2]);

impl Names {
    fn add(&mut self, description: &Description) {
        self.0[0].extend(description.actions.iter().map(|action| action.name.clone()));
        self.0[1].extend(description.pools.iter().map(|pool| pool.name.clone()));
    }

    fn unknown(&self, trying: &Trying) -> Vec<String> {
        let options = [("--skip", &trying.skip), ("--pool", &trying.pool)].into_iter().zip(&self.0);
        let unknown = options.flat_map(|((option, given), known)| {
            let unknown = given.iter().filter(|name| !known.contains(name));
            unknown
                .map(move |name| format!("`{option} {name}` names nothing; there are {}", known.join(", ")))
        });
        unknown.collect()
    }
}

impl Args {
    fn options(&self, description: &Description) -> Result<ExploreOptions, Error> {
        let (trying, pools) = (&self.trying, &description.pools);
        let is_final = trying.compare == Some(Comparing::Final) || !trying.pool.is_empty();
        let is_chosen = |it: &usize| {
            pools[*it].role == Role::Compared
                && (trying.pool.is_empty() || trying.pool.contains(&pools[*it].name))
        };
        let final_pools = Vec::from_iter((0..pools.len()).filter(is_chosen));
        if is_final && final_pools.is_empty() {
            let names =
                Vec::from_iter(pools.iter().filter(|it| it.role == Role::Compared).map(|it| &*it.name));
            let help = format!("give `--pool` one of the harness's compared pools: {}", names.join(", "));
            return Err(Error::usage("no pool is left to compare at the end", help));
        }
        let actions = description.actions.iter().enumerate();
        Ok(ExploreOptions {
            sequences: trying.sequences.unwrap_or(SEQUENCES),
            steps: trying.steps.unwrap_or(STEPS) as usize,
            worlds: trying.runs.unwrap_or(WORLDS) - 1,
            budget: trying.budget.or(trying.sequences.is_none().then_some(BUDGET)),
            swarms: !trying.no_swarm,
            retries: !trying.no_retry,
            final_pools: is_final.then_some(final_pools),
            skipped: actions
                .filter(|(_, action)| trying.skip.contains(&action.name))
                .map(|(index, _)| index)
                .collect(),
            probability: self.chance.probability()?,
        })
    }

    fn explore(
        &self,
        call: &Call,
        harness: &Harness,
        progress: &ProgressBar,
        suite: &mut Vec<String>,
    ) -> Result<TestReport, Error> {
        let Harness { module, test, description } = harness;
        let scope = self.worlds.scope(module.sandbox.inputs(), &call.config);
        let mut plan = Sampling::default().plan(&self.worlds, scope, test, false);
        plan.factors = plan.factors.without(FactorSet::only(Factor::Order));
        plan.compare = match self.trying.compare {
            Some(Comparing::Outcome) => Compare::OUTCOME,
            Some(Comparing::Output) => Compare::EVERYTHING,
            _ => plan.compare,
        };
        let (options, subject) = (self.options(description)?, Sandboxed::new(module.sandbox.clone(), test));
        signals::allow_winding_up();
        let mut explorer = Explorer::new(&subject, &plan, &options, description);
        explorer.explore(|found| {
            let (name, count) = (text::inline(&test.name), found.discoveries.len());
            progress.set_message(format!(
                "{name}: {} of {} sequences, {count} found",
                found.sequences, options.sequences
            ));
        })?;
        if self.write_suite.is_some() {
            let writer = Writer { harness: &test.name, description };
            suite.extend(explorer.suite()?.iter().zip(1..).map(|(it, number)| writer.regression(it, number)));
        }
        let explored = Explored {
            test,
            description,
            options: &options,
            factors: plan.factors,
            naming: &|script| Box::new(Named { script: script.to_vec(), ..Named::of(module, test) }),
        };
        Ok(explored.report(&explorer.found))
    }
}

/// Refuses a file that someone else wrote, or that has no directory, before any work is done.
fn require_ours(path: &Path) -> Result<(), Error> {
    let cause = match std::fs::read(path) {
        Ok(old)
            if old.is_empty()
                || String::from_utf8_lossy(&old).trim_start_matches('\u{feff}').starts_with(HEADER) =>
        {
            return Ok(());
        }
        Ok(_) => "ndwasm did not write what is in it".to_owned(),
        Err(_)
            if !path.exists() && path.parent().is_some_and(|it| it.as_os_str().is_empty() || it.is_dir()) =>
        {
            return Ok(());
        }
        Err(error) => error.to_string(),
    };
    Err(Error::usage(format!("cannot write tests to {}: {cause}", path.display()), "name a new file"))
}

fn write_rust(path: Option<&Path>, about: &str, tests: Vec<String>) -> Result<(), Error> {
    let Some(path) = path else { return Ok(()) };
    let text = format!(
        "{HEADER} {about}\n// `include!` this file beside the harness, or in its module.\n\n{}",
        tests.join("\n")
    );
    replace(path, text.as_bytes()).map_err(|error| {
        Error::usage(format!("cannot write tests to {}: {error}", path.display()), "name another file")
    })
}
