//! From settings to the tests that are selected, and the worlds that each gets.

use crate::engine::Plan;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::settings::{
    Comparing, FilterSettings, ProbabilitySettings, TestSettings, WorldSettings,
};
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::reduce::Probability;
use crate::report::TestId;
use crate::wasm::{Compare, Entry, Inputs, Part, Test};
use ndwasm_model::{Factor, FactorSet, Scope};
use std::time::Duration;

/// Small, so that a suite of hundreds of tests is checked in minutes.
pub(super) const DEFAULT_BUDGET: Duration = Duration::from_secs(1);

impl WorldSettings {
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

impl Session<'_> {
    /// The worlds to try for `test`, and what must agree between them.
    pub fn plan(&self, settings: &TestSettings, inputs: &Inputs, test: &Test) -> Plan {
        let TestSettings { worlds, sampling, .. } = settings;
        let of_command = |part| if test.entry == Entry::Command { part } else { Part::Nothing };
        let compare = match sampling.compare.unwrap_or(Comparing::Steps) {
            Comparing::Outcome => Compare::OUTCOME,
            Comparing::Output => Compare::EVERYTHING,
            Comparing::Steps => Compare { observed: Part::All, output: of_command(Part::All) },
            Comparing::Final => Compare { observed: Part::Last, output: of_command(Part::Last) },
        };
        Plan {
            // Only the host can run one test after another.
            factors: worlds.factors().without(
                matches!(test.entry, Entry::Libtest | Entry::Trial(_))
                    .then_some(Factor::Order)
                    .into_iter()
                    .collect(),
            ),
            scope: worlds.scope(inputs, self.config),
            seed: worlds.seed.or(self.default_seed).unwrap_or(0),
            runs: sampling.runs,
            budget: sampling.budget.unwrap_or(DEFAULT_BUDGET),
            may_stretch_budget: sampling.budget.is_none(),
            has_unsafe_code: true,
            compare,
            allows_timings: false,
            saved: Vec::new(),
            has_other_tests: false,
            lacks_other_tests: false,
        }
    }
}

impl ProbabilitySettings {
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

impl FilterSettings {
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
