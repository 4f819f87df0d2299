//! The options that say which tests and which worlds to try.

use super::ci::bazel;
use super::config::Config;
use super::{Error, values};
use crate::engine::Plan;
use crate::reduce::Probability;
use crate::report::TestId;
use crate::wasm::{Compare, Entry, Inputs, Part, Test};
use clap::{Args, ValueEnum, value_parser};
use ndwasm_model::{Factor, FactorSet, Scope};
use std::time::Duration;

const DEFAULT_BUDGET: Duration = Duration::from_secs(1);

/// Which worlds there are.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct Worlds {
    /// Vary only these factors: clock, hash, random, env, fs, layout, pid, schedule, order
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    vary: Vec<Factor>,
    /// Vary all factors but these
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    fix: Vec<Factor>,
    /// Which worlds. Under `run`, pick one other than the baseline [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Also try what a healthy machine would not do
    #[arg(long)]
    extreme: bool,
    /// How long one run may be held up, all pauses together [default: 2s, or 1h with --extreme]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    max_pause: Option<Duration>,
}

impl Worlds {
    pub fn factors(&self) -> FactorSet {
        let varied =
            if self.vary.is_empty() { FactorSet::all() } else { self.vary.iter().copied().collect() };
        varied.without(self.fix.iter().copied().collect())
    }

    pub fn scope(&self, inputs: &Inputs, config: &Config) -> Scope {
        Scope {
            extreme: self.extreme,
            max_pause: self.max_pause,
            now: inputs.now,
            other_tests: Vec::new(),
            variables: config.variables.clone(),
        }
    }
}

/// How many worlds to try, and what must agree between them.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct Sampling {
    /// Exactly this many worlds for each test that makes a choice [default: up to 5000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Without --runs: the work of one test's worlds, as time on an ordinary core. It gets 8 at least [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT")]
    compare: Option<Comparing>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Comparing {
    /// Whether it passes
    Outcome,
    /// Also each observed value, both streams, and the files written under a mount
    Output,
    /// Each observed value and, for a command, its output
    Steps,
    /// The last value observed under each name and, for a command, the last lines and the files
    Final,
}

impl Sampling {
    pub fn of(runs: Option<u64>, compare: Option<Comparing>) -> Sampling {
        Sampling { runs, budget: None, compare }
    }

    pub fn says_what_to_compare(&self) -> bool {
        self.compare.is_some()
    }

    pub fn plan(&self, worlds: &Worlds, scope: Scope, test: &Test, in_package: bool) -> Plan {
        let of_command = |part| if test.entry == Entry::Command { part } else { Part::Nothing };
        let compare = match self.compare.unwrap_or(Comparing::Steps) {
            Comparing::Outcome => Compare::OUTCOME,
            Comparing::Output => Compare::EVERYTHING,
            Comparing::Steps => Compare { observed: Part::All, output: of_command(Part::All) },
            Comparing::Final => Compare { observed: Part::Last, output: of_command(Part::Last) },
        };
        Plan {
            // Only the host can run one test after another.
            factors: worlds
                .factors()
                .without((test.entry == Entry::Libtest).then_some(Factor::Order).into_iter().collect()),
            scope,
            seed: worlds.seed.or_else(bazel::seed).unwrap_or(0),
            runs: self.runs,
            budget: self.budget.unwrap_or(DEFAULT_BUDGET),
            compare,
            allows_timings: in_package && self.compare.is_none(),
            saved: Vec::new(),
            has_other_tests: false,
        }
    }
}

/// How often a reduced case must show its bug.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Probability")]
pub struct Chance {
    /// Keep the bug in at least this share of fresh worlds, such as 0.5 or 50% [default: in any world]
    #[arg(long, value_name = "P", value_parser = values::probability)]
    probability: Option<Probability>,
    /// Test that share in batches of this many worlds, and not by a sequential test [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    samples: Option<u64>,
    /// How many such batches must each reach the share [default: 1]
    #[arg(long, value_name = "M", value_parser = value_parser!(u64).range(1..=1_000_000))]
    replications: Option<u64>,
}

impl Chance {
    pub fn probability(&self) -> Result<Option<Probability>, Error> {
        match (self.probability, self.samples, self.replications) {
            (probability, None, None) => Ok(probability),
            (Some(probability), samples, replications) => {
                Ok(Some(probability.in_batches(samples.unwrap_or(10), replications.unwrap_or(1))))
            }
            _ => Err(Error::usage(
                "`--samples` and `--replications` say how to test a probability, and none is given",
                "add `--probability P`",
            )),
        }
    }
}

/// Which tests.
#[derive(Args, Clone, Debug, Default)]
pub struct Filter {
    /// Select the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Select the tests whose name is the filter
    #[arg(long)]
    exact: bool,
}

impl Filter {
    /// Without `--filter`, Bazel may give one.
    pub fn or_bazels(self) -> Filter {
        if self.filter.is_empty() { Filter { filter: bazel::filters(), ..self } } else { self }
    }

    /// A filter may also be a name as reports print it, with its module.
    pub fn selects(&self, test: &TestId) -> bool {
        let matches = |filter: &String| {
            let modules = test.module_names();
            let mut in_module =
                modules.iter().filter_map(|module| filter.strip_prefix(module)?.strip_prefix("::"));
            if self.exact {
                test.name == *filter || in_module.any(|rest| rest == test.name)
            } else {
                test.name.contains(filter) || in_module.any(|rest| test.name.starts_with(rest))
            }
        };
        self.filter.is_empty() || self.filter.iter().any(matches)
    }
}
