//! The options that say which tests and which worlds to try.

use super::choices;
use crate::cli::ci::bazel;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::config::settings::{
    Comparing, FilterSettings, ProbabilitySettings, SamplingSettings, WorldSettings,
};
use crate::engine::session::config::values;
use crate::reduce::Probability;
use clap::Args;
use ndwasm_model::Factor;
use std::time::Duration;

/// Which worlds there are.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct WorldArgs {
    /// Vary only these factors: clock, hash, random, env, fs, layout, pid, schedule, order, net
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

/// How many worlds to try, and what must agree between them.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct SamplingArgs {
    /// Exactly this many worlds for each test that makes a choice [default: up to 5000]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    runs: Option<u64>,
    /// Without --runs: the work of one test's worlds, as time on an ordinary core. It gets 8 at least [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT", value_parser = choices::comparing())]
    compare: Option<Comparing>,
}

/// How often a reduced case must show its bug.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Probability")]
pub struct ProbabilityArgs {
    /// Keep the bug in at least this share of fresh worlds, such as 0.5 or 50% [default: in any world]
    #[arg(long, value_name = "P", value_parser = values::probability)]
    probability: Option<Probability>,
    /// Test that share in batches of this many worlds, and not by a sequential test [default: 10]
    #[arg(long, value_name = "N", value_parser = values::batch)]
    samples: Option<u64>,
    /// How many such batches must each reach the share [default: 1]
    #[arg(long, value_name = "M", value_parser = values::batch)]
    replications: Option<u64>,
}

/// Which tests.
#[derive(Args, Clone, Debug, Default)]
pub struct FilterArgs {
    /// Select the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Select the tests whose name is the filter
    #[arg(long)]
    exact: bool,
}

impl WorldArgs {
    pub fn settings(&self) -> WorldSettings {
        let WorldArgs { vary, fix, seed, extreme, max_pause } = self.clone();
        WorldSettings { vary, fix, seed, extreme, max_pause }
    }
}

impl SamplingArgs {
    pub fn settings(&self) -> SamplingSettings {
        let SamplingArgs { runs, budget, compare } = self.clone();
        SamplingSettings { runs, budget, compare }
    }
}

impl ProbabilityArgs {
    pub fn settings(&self) -> ProbabilitySettings {
        let ProbabilityArgs { probability, samples, replications } = self.clone();
        ProbabilitySettings { probability, samples, replications }
    }
}

impl FilterArgs {
    /// The filters that were typed, or else the file's, or else Bazel's.
    pub fn over_file(&self, config: &Config) -> FilterSettings {
        let settings = FilterSettings { filter: self.filter.clone(), exact: self.exact }.over(&config.filter);
        if settings.filter.is_empty() {
            FilterSettings { filter: bazel::filters(), ..settings }
        } else {
            settings
        }
    }
}
