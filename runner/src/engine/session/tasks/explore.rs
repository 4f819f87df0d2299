//! `explore`: generates step sequences for each harness, checks them, and reduces what it finds.

use crate::engine::Sandboxed;
use crate::engine::describe::exploration::Explored;
use crate::engine::describe::standalone::Writer;
use crate::engine::explore::{ExploreOptions, Explorer, describe};
use crate::engine::session::accepted::accept;
use crate::engine::session::config::partition::Partition;
use crate::engine::session::config::settings::{Comparing, FilterSettings, SequenceSettings, TestSettings};
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::SessionEvent;
use crate::engine::session::loading::modules::{Module, ModuleFiles};
use crate::engine::session::loading::naming::Named;
use crate::engine::session::partition::Partitioner;
use crate::reduce::Probability;
use crate::report::{Report, TestReport};
use crate::wasm::{Compare, Entry, Test, interrupt};
use ndwasm_guest::wire::script::{Description, Role};
use ndwasm_model::{Factor, FactorSet};
use std::time::Duration;

/// The defaults favour many short sequences in few worlds each, since every new sequence also gets new worlds.
const SEQUENCES: u64 = 1_000;
const STEPS: u32 = 50;
const WORLDS: u64 = 4;
/// A generated sequence is short, and one that hangs should not take the whole budget.
const TIMEOUT: Duration = Duration::from_secs(10);
/// Ends the exploration of a slow harness before all its sequences are tried.
const BUDGET: Duration = Duration::from_secs(60);

pub struct ExploreTask {
    pub filter: FilterSettings,
    pub partition: Option<Partition>,
    pub sequences: SequenceSettings,
    /// The worlds of each sequence, the baseline included.
    pub runs: Option<u64>,
    /// The work of one harness's sequences.
    pub budget: Option<Duration>,
    pub probability: Option<Probability>,
    /// Whether to look for regression tests too.
    pub wants_suite: bool,
}

pub struct ExploredModules {
    pub report: Report,
    /// The source of each regression test.
    pub suite: Vec<String>,
}

pub fn explore_modules(
    session: &Session,
    sources: &ModuleFiles,
    task: &ExploreTask,
) -> Result<ExploredModules, Error> {
    let mut partitioner = task.partition.map(|partition| Partitioner::new(partition, "explore"));
    let (mut suite, mut names) = (Vec::new(), KnownNames::default());
    let mut report = session.with_workers(|engines| {
        let mut report = Report::of(Vec::new());
        for source in sources.list.iter().filter(|source| !interrupt::is_asked() && source.may_have_harness())
        {
            session.emit(SessionEvent::ModuleLoading { name: &source.name });
            let module = source.load(session, engines, &[])?;
            let is_wanted = |test: &Test| {
                !interrupt::is_asked()
                    && module.has_harness(test)
                    && task.filter.selects(&source.id_of(&test.name))
            };
            for test in module.sandbox.tests()?.into_iter().filter(is_wanted) {
                let own = session.settings_for(&source.id_of(&test.name));
                let mut module = module.with(&own.run)?;
                module.sandbox = module.sandbox.with_timeout(own.run.given_timeout().unwrap_or(TIMEOUT));
                let harness = Harness::new(module, test)?;
                names.add(&harness.description);
                let options = (
                    &task.sequences,
                    task.runs,
                    task.budget,
                    task.probability,
                    &own.worlds,
                    own.sampling.compare,
                );
                if partitioner
                    .as_mut()
                    .is_some_and(|it| !it.deal(&harness.module, &harness.test, &options, false))
                {
                    continue;
                }
                match task.explore(session, &harness, &own, &mut suite) {
                    Err(Error::Host(_)) if interrupt::is_asked() => {}
                    explored => report.tests.push(explored?),
                }
            }
            report.notes.extend(module.notes());
        }
        Ok(report)
    })?;
    session.emit(SessionEvent::Finished);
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
        report.notes.extend(names.unknown(&task.sequences));
    }
    accept(session.config, &mut report);

    Ok(ExploredModules { report, suite })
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
struct KnownNames {
    actions: Vec<String>,
    pools: Vec<String>,
}

impl KnownNames {
    fn add(&mut self, description: &Description) {
        self.actions.extend(description.actions.iter().map(|action| action.name.clone()));
        self.pools.extend(description.pools.iter().map(|pool| pool.name.clone()));
    }

    fn unknown(&self, settings: &SequenceSettings) -> Vec<String> {
        let options = [("--skip", &settings.skip), ("--pool", &settings.pool)]
            .into_iter()
            .zip([&self.actions, &self.pools]);
        let unknown = options.flat_map(|((option, given), known)| {
            let unknown = given.iter().filter(|name| !known.contains(name));
            unknown
                .map(move |name| format!("`{option} {name}` names nothing; there are {}", known.join(", ")))
        });
        unknown.collect()
    }
}

impl ExploreTask {
    fn options(
        &self,
        description: &Description,
        compare: Option<Comparing>,
    ) -> Result<ExploreOptions, Error> {
        let (settings, pools) = (&self.sequences, &description.pools);
        let is_final = compare == Some(Comparing::Final) || !settings.pool.is_empty();
        let is_chosen = |it: &usize| {
            pools[*it].role == Role::Compared
                && (settings.pool.is_empty() || settings.pool.contains(&pools[*it].name))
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
            sequences: settings.sequences.unwrap_or(SEQUENCES),
            steps: settings.steps.unwrap_or(STEPS) as usize,
            worlds: self.runs.unwrap_or(WORLDS) - 1,
            budget: self.budget.or(settings.sequences.is_none().then_some(BUDGET)),
            swarms: !settings.no_swarm,
            retries: !settings.no_retry,
            final_pools: is_final.then_some(final_pools),
            skipped: actions
                .filter(|(_, action)| settings.skip.contains(&action.name))
                .map(|(index, _)| index)
                .collect(),
            probability: self.probability,
        })
    }

    fn explore(
        &self,
        session: &Session,
        harness: &Harness,
        own: &TestSettings,
        suite: &mut Vec<String>,
    ) -> Result<TestReport, Error> {
        let Harness { module, test, description } = harness;
        // The sequences have their own number of worlds and their own budget.
        let unsampled = TestSettings { worlds: own.worlds.clone(), ..TestSettings::default() };
        let mut plan = session.plan(&unsampled, module.sandbox.inputs(), test);
        plan.factors = plan.factors.without(FactorSet::only(Factor::Order));
        plan.compare = match own.sampling.compare {
            Some(Comparing::Outcome) => Compare::OUTCOME,
            Some(Comparing::Output) => Compare::EVERYTHING,
            _ => plan.compare,
        };
        let (options, subject) =
            (self.options(description, own.sampling.compare)?, Sandboxed::new(module.sandbox.clone(), test));
        session.emit(SessionEvent::Interruptible);
        let mut explorer = Explorer::new(&subject, &plan, &options, description);
        explorer.explore(|found| {
            session.emit(SessionEvent::SequencesTried {
                harness: &test.name,
                done: found.sequences,
                planned: options.sequences,
                discoveries: found.discoveries.len(),
            });
        })?;
        if self.wants_suite {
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
