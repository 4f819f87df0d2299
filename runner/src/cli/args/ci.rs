//! The options that split a job into shards, and that keep its findings for the next one.

use crate::cli::ci::bazel;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::partition::Partition;
use crate::engine::session::config::settings::RegressionSettings;
use crate::engine::session::error::Error;
use std::path::PathBuf;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Regressions")]
pub struct RegressionArgs {
    /// Add the world of each flake to the file of regressions, which later calls try first
    #[arg(long)]
    pub save: bool,
    /// That file [default: ndwasm-regressions.txt, in the workspace's directory or above]
    #[arg(long, value_name = "FILE")]
    regressions: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ShardArgs {
    /// Do only shard M of N: its tests or, with one test and --runs, its worlds. `merge` joins the reports
    #[arg(long, value_name = "hash:M/N", help_heading = None::<&str>)]
    partition: Option<Partition>,
}

impl ShardArgs {
    /// The shard that the option, the file or else Bazel names.
    pub fn partition(&self, config: &Config) -> Result<Option<Partition>, Error> {
        self.partition.or(config.commands.partition).map_or_else(bazel::partition, |given| Ok(Some(given)))
    }
}

impl RegressionArgs {
    pub fn settings(&self) -> RegressionSettings {
        let RegressionArgs { save, regressions } = self.clone();
        RegressionSettings { save, regressions }
    }
}
