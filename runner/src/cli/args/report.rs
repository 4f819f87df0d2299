//! Where reports go, and in which formats.

use super::choices;
use crate::cli::terminal::print::{Target, deliver, unwritable_report};
use crate::engine::session::config::settings::{Format, ReportSettings};
use crate::engine::session::error::Error;
use crate::report::render::json;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Report")]
struct Options {
    /// The report's format. Give it again for more, each with its --output [default: human]
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', value_parser = choices::format())]
    format: Vec<Format>,
    /// Write the report to a file. Without --format, its ending gives the format
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
}

/// The options, each with its place among the words of the command line.
#[derive(Clone, Debug, Default)]
pub struct ReportArgs {
    formats: Vec<(usize, Format)>,
    files: Vec<(usize, PathBuf)>,
}

impl FromArgMatches for ReportArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ReportArgs, clap::Error> {
        let (Options { format, output }, places) =
            (Options::from_arg_matches(matches)?, |id| matches.indices_of(id).into_iter().flatten());
        Ok(ReportArgs {
            formats: places("format").zip(format).collect(),
            files: places("output").zip(output).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ReportArgs::from_arg_matches(matches).map(|output| *self = output)
    }
}

impl Args for ReportArgs {
    fn augment_args(command: Command) -> Command {
        Options::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Options::augment_args_for_update(command)
    }
}

impl Format {
    fn of(path: &Path) -> Option<Format> {
        let endings = [
            (".sarif", Format::Sarif),
            (".sarif.json", Format::Sarif),
            (".json", Format::Json),
            (".xml", Format::Junit),
            (".html", Format::Html),
            (".htm", Format::Html),
        ];
        let name = path.to_string_lossy().to_lowercase();
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }
}

impl ReportArgs {
    /// These options or, if neither was typed, the file's. There every format counts as written before every file.
    pub fn or_file(&self, file: &ReportSettings) -> ReportArgs {
        if !self.formats.is_empty() || !self.files.is_empty() {
            return self.clone();
        }
        ReportArgs {
            formats: file.format.iter().copied().enumerate().collect(),
            files: (file.format.len()..).zip(file.output.iter().cloned()).collect(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|(_, path)| path)
    }

    pub fn has_file(&self) -> bool {
        self.files.iter().any(|(_, path)| path.as_os_str() != "-")
    }

    /// A file takes the format of its ending if that is given, and else the one that it follows. One format may
    /// be left for standard output.
    fn pairs(&self) -> Result<Vec<Target>, Error> {
        let (mut formats, mut targets) = (self.formats.clone(), Vec::new());
        let spare = formats.len().checked_sub(self.files.len());
        if !formats.is_empty() && !matches!(spare, Some(0 | 1)) {
            let cause =
                format!("there are {} of `--format`, and {} of `--output`", formats.len(), self.files.len());
            return Err(Error::usage(
                cause,
                "follow each format but one with its file, as in `--format junit -o junit.xml`",
            ));
        }
        let is_given = |path: &Path| self.formats.iter().any(|(_, format)| Format::of(path) == Some(*format));
        let (named, others): (Vec<_>, Vec<_>) = self.files.iter().partition(|(_, path)| is_given(path));
        for (place, path) in named.into_iter().chain(others) {
            let by_ending = formats.iter().position(|(_, format)| Format::of(path) == Some(*format));
            let followed =
                formats.iter().rposition(|(before, _)| before < place).filter(|_| spare == Some(1));
            let given = (!formats.is_empty()).then(|| formats.remove(by_ending.or(followed).unwrap_or(0)).1);
            targets.push((
                given.or(Format::of(path)).unwrap_or(Format::Human),
                Some(path.clone()).filter(|it| it != "-"),
            ));
        }
        targets.extend(formats.into_iter().map(|(_, format)| (format, None)));
        Ok(if targets.is_empty() { vec![(Format::Human, None)] } else { targets })
    }

    /// Whether standard output is the report's alone, so that a guest's must not go there.
    pub fn is_for_scripts(&self) -> bool {
        self.pairs().is_ok_and(|all| all.contains(&(Format::Json, None)))
    }

    /// Whether the user asked for a report at all.
    pub fn is_asked_for(&self) -> bool {
        self.is_for_scripts() || !self.files.is_empty()
    }

    /// Refuses a file that plainly cannot be written, before any work is done.
    pub fn targets(&self) -> Result<Vec<Target>, Error> {
        for (_, path) in &self.files {
            let cause = match path.parent().filter(|directory| !directory.as_os_str().is_empty()) {
                _ if path.is_dir() => "it is a directory",
                Some(directory) if !directory.is_dir() => "its directory does not exist",
                _ => continue,
            };
            return Err(unwritable_report(Some(path), cause));
        }
        self.pairs()
    }

    /// The same for a subcommand whose report is no list of tests.
    pub fn prepare(&self) -> Result<(), Error> {
        if self.targets()?.iter().any(|(format, _)| ![Format::Human, Format::Json].contains(format)) {
            return Err(Error::usage(
                "this report has only the formats `human` and `json`",
                "give one of them to `--format`",
            ));
        }
        Ok(())
    }

    pub fn write<R: Serialize>(&self, report: &R, human: impl Fn(&R) -> String) -> Result<(), Error> {
        deliver(
            &self.pairs()?,
            |format| if format == Format::Json { json::render(report) } else { human(report) },
        )
    }
}
