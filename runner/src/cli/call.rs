//! One call of ndwasm: what every subcommand needs besides its own options.

use super::args::run::JobsArg;
use super::ci::bazel;
use super::ci::detect::cache_directory;
use crate::cargo;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::EventSink;
use std::ffi::OsString;
use std::path::PathBuf;

pub struct Call {
    pub config: Config,
    /// Whether `--` was typed. Even with nothing after it, it replaces the file's `args`.
    has_separator: bool,
}

impl Call {
    /// Reads `ndwasm.toml` from above the current directory, or else above `manifest`.
    pub fn new(words: &[OsString], manifest: Option<&PathBuf>) -> Result<Call, Error> {
        let directories =
            [std::env::current_dir().ok(), manifest.and_then(|path| std::path::absolute(path).ok())];
        let config = Config::find(&Vec::from_iter(directories.into_iter().flatten()))?;
        Ok(Call { config, has_separator: words.iter().any(|word| word == "--") })
    }

    /// The guest's arguments: those that were typed, or else the file's.
    pub fn guest_args(&self, typed: &[String]) -> Vec<String> {
        if self.has_separator || !typed.is_empty() { typed } else { &self.config.commands.args }.to_vec()
    }

    pub fn session<'a>(
        &'a self,
        typed: TestSettings,
        jobs: &JobsArg,
        events: &'a dyn EventSink,
    ) -> Session<'a> {
        Session {
            config: &self.config,
            typed,
            jobs: jobs.jobs.or(self.config.commands.jobs),
            cache_directory: cache_directory(),
            tools: cargo::tools::of_machine(
                cache_directory(),
                self.config.cargo.offline || self.config.cargo.frozen,
            ),
            runfiles: bazel::runfiles(),
            default_seed: bazel::seed(),
            events,
        }
    }
}
