//! `merge`: joins JSON reports, and renders them in any format.

use crate::cli::args::ci::RegressionArgs;
use crate::cli::args::publish::PublishArgs;
use crate::cli::call::Call;
use crate::cli::protect::{InputRole, Product, Protected};
use crate::cli::terminal::guest_output::Piped;
use crate::cli::terminal::progress::Reporter;
use crate::engine::session::accepted::accept;
use crate::engine::session::config::layer::Layer;
use crate::engine::session::error::Error;
use crate::engine::session::stored::earlier_report::read_report;
use crate::engine::session::stored::tokens;
use crate::report::merge;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// JSON reports: all shards of one job, or reports of different tests
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    publishing: PublishArgs,
    #[command(flatten)]
    regressions: RegressionArgs,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let config = &call.config;
    let (publishing, regressions) =
        (args.publishing.over_file(config), args.regressions.settings().over(&config.regressions));
    Protected::new(config, Product::Report, publishing.output.files())
        .reading(InputRole::ReportToMerge, &args.reports)
        .reading(InputRole::EarlierReport, &publishing.baseline)
        .reading(InputRole::Regressions, &regressions.regressions)
        .check()?;
    let publisher = publishing.prepare()?;
    let reports = args.reports.iter().map(|path| Ok((path.display().to_string(), read_report(path)?)));
    let mut report = merge(reports.collect::<Result<_, Error>>()?)?;
    report.tests.iter_mut().for_each(tokens::lengthen);
    report.find_namesakes();
    accept(config, &mut report);
    let saved = regressions.save(None, &report, &Reporter::plain(Piped::AsText));
    let code = publisher.publish(report, None)?;
    saved.map(|()| code)
}
