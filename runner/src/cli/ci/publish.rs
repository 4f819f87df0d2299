//! Hands a report of tests to all who want it: files, the terminal, GitHub Actions and Bazel.

use super::bazel;
use super::detect::is_on_github;
use crate::cli::args::publish::PublishArgs;
use crate::cli::terminal::print::{Target, deliver, print, shorten_for_reader, wants_short_tokens, warn};
use crate::engine::session::config::settings::Format;
use crate::engine::session::error::Error;
use crate::engine::session::stored::earlier_report;
use crate::report::render::{github, html, human, json, junit, sarif};
use crate::report::{ExitCode, Report};
use std::io::Write;
use std::time::Duration;

pub struct Publisher {
    targets: Vec<Target>,
    earlier: Option<Report>,
    min_checked: Option<f64>,
}

pub fn render(report: &Report, format: Format, took: Option<Duration>) -> String {
    match format {
        Format::Human => human::report(report, took),
        Format::Json => json::render(report),
        Format::Junit => junit::render(report),
        Format::Sarif => sarif::render(report),
        Format::Html => html::render(report, &[]),
    }
}

impl PublishArgs {
    /// Refuses what is wrong with the options, before any work is done.
    pub fn prepare(&self) -> Result<Publisher, Error> {
        let targets = self.output.targets()?.into_iter().chain(bazel::begin()?).collect();
        Ok(Publisher {
            targets,
            min_checked: self.min_checked,
            earlier: self.baseline.as_deref().map(earlier_report::read_report).transpose()?,
        })
    }
}

impl Publisher {
    /// Gives the exit code.
    pub fn publish(self, mut report: Report, took: Option<Duration>) -> Result<u8, Error> {
        // Sorted, the notes are the same however the work was split.
        report.notes.sort();
        report.notes.dedup();
        report.find_namesakes();
        report.min_checked = self.min_checked.or(report.min_checked);
        if let Some(earlier) = &self.earlier {
            earlier_report::mark_known(&mut report, earlier);
        }
        let is_read_now = wants_short_tokens()
            && self.targets.iter().all(|(format, path)| (*format == Format::Human) == path.is_none());
        let delivered = deliver(&self.targets, |format| {
            if format != Format::Human || !is_read_now {
                return render(&report, format, took);
            }
            let mut short = report.clone();
            shorten_for_reader(&mut short.tests);
            render(&short, format, took)
        });
        // The findings of a shard that is kept as JSON are told once, by `merge`.
        if is_on_github()
            && (report.shard.is_none() || self.targets.iter().all(|(format, _)| *format != Format::Json))
        {
            self.tell_github(&report);
        }
        // A call that fails says why, even if all its reports go to files.
        if report.exit_code() != ExitCode::Success && self.targets.iter().all(|(_, path)| path.is_some()) {
            _ = std::io::stderr().write_all(human::closing(&report, took).as_bytes());
        }
        delivered.map(|()| report.exit_code() as u8)
    }

    fn tell_github(&self, report: &Report) {
        // GitHub reads both streams, and a script may be reading standard output.
        let is_taken = self.targets.iter().any(|(format, path)| path.is_none() && *format != Format::Human);
        let annotations = github::annotations(report);
        _ = if is_taken { std::io::stderr().write_all(annotations.as_bytes()) } else { print(&annotations) };
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
            let file = std::fs::File::options().append(true).create(true).open(path);
            if let Err(error) =
                file.and_then(|mut file| file.write_all(github::job_summary(report).as_bytes()))
            {
                warn(&format!("cannot write the job's summary: {error}"));
            }
        }
    }
}
