//! The options of a report of tests: where it goes, and what makes it fail the call.

use super::report::ReportArgs;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::values;
use std::path::PathBuf;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct PublishArgs {
    #[command(flatten)]
    pub output: ReportArgs,
    /// Fail only on findings that this earlier JSON report does not have
    #[arg(long, value_name = "REPORT", help_heading = "Report")]
    pub baseline: Option<PathBuf>,
    /// Exit with 4 if a smaller share of the selected tests got a verdict [default: no minimum]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent, help_heading = "Report")]
    pub min_checked: Option<f64>,
}

impl PublishArgs {
    pub fn over_file(&self, config: &Config) -> PublishArgs {
        let file = &config.report;
        PublishArgs {
            output: self.output.or_file(file),
            baseline: self.baseline.clone().or_else(|| file.baseline.clone()),
            min_checked: self.min_checked.or(file.min_checked),
        }
    }
}
