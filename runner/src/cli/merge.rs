//! `merge`: joins JSON reports, and renders them in any format.

use super::Error;
use super::accepted::accept;
use super::call::Call;
use super::ci::baseline::read_report;
use super::ci::publish::Publishing;
use super::ci::regressions::Saving;
use crate::report::merge;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// JSON reports: all shards of one job, or reports of different tests
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    publishing: Publishing,
    #[command(flatten)]
    saving: Saving,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let publisher = args.publishing.prepare()?;
    let reports = args.reports.iter().map(|path| Ok((path.display().to_string(), read_report(path)?)));
    let mut report = merge(reports.collect::<Result<_, Error>>()?)?;
    report.tests.iter_mut().for_each(super::naming::lengthen);
    report.find_namesakes();
    accept(call, &mut report);
    let saved = args.saving.save(None, &report);
    let code = publisher.publish(report, None)?;
    saved.map(|()| code)
}
