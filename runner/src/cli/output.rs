//! Where reports go, and in which formats.

use super::{Error, files};
use crate::report::{Volume, human, json};
use clap::{Args, ValueEnum};
use serde::Serialize;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Report")]
pub struct Output {
    /// The report's format. Give it again for more, each with its --output [default: human]
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    format: Vec<Format>,
    /// Write the report to a file. Without --format, its ending gives the format
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
    Junit,
    Sarif,
    Html,
}

/// A format, and its file unless it goes to standard output.
pub type Target = (Format, Option<PathBuf>);

pub fn warn(words: &str) {
    if !Volume::Quiet.is_chosen() {
        _ = write!(anstream::stderr(), "{}", human::warning(words));
    }
}

/// A reader that has gone away is no error.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

impl Format {
    fn of(path: &Path) -> Format {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Format::Json,
            Some("xml") => Format::Junit,
            Some("sarif") => Format::Sarif,
            Some("html" | "htm") => Format::Html,
            _ => Format::Human,
        }
    }
}

fn unwritable(path: Option<&Path>, cause: impl std::fmt::Display) -> Error {
    let place = path.map_or("standard output".to_owned(), |path| path.display().to_string());
    Error::usage(
        format!("cannot write the report to {place}: {cause}"),
        "give `--output` a file that can be written",
    )
}

/// Writes each target that can be. If nothing went to standard output, a report that its file will not take
/// goes there, so that it is not lost.
pub fn deliver(targets: &[Target], render: impl Fn(Format) -> String) -> Result<(), Error> {
    let (mut is_printed, mut result) = (targets.iter().any(|(_, path)| path.is_none()), Ok(()));
    for (format, path) in targets {
        let text = render(*format);
        let written = match path {
            Some(path) => files::write(path, anstream::adapter::strip_str(&text).to_string().as_bytes()),
            None => print(&text),
        };
        if written.is_err() && !std::mem::replace(&mut is_printed, true) {
            _ = print(&text);
        }
        result = result.and(written.map_err(|error| unwritable(path.as_deref(), error)));
    }
    result
}

impl Output {
    /// The nth file takes the nth format. One format may have no file: `human`, or else the last.
    fn pairs(&self) -> Result<Vec<Target>, Error> {
        let (mut formats, files) = (self.format.clone(), self.output.iter().cloned());
        let printed = match formats.len().checked_sub(files.len()) {
            _ if formats.is_empty() && files.len() > 0 => {
                return Ok(files.map(|path| (Format::of(&path), Some(path))).collect());
            }
            _ if formats.is_empty() => Some(Format::Human),
            Some(0) => None,
            Some(1) => Some(
                formats.remove(formats.iter().position(|it| *it == Format::Human).unwrap_or(files.len())),
            ),
            _ => {
                let cause =
                    format!("there are {} of `--format`, and {} of `--output`", formats.len(), files.len());
                return Err(Error::usage(
                    cause,
                    "follow each format but one with its file, as in `--format junit -o junit.xml`",
                ));
            }
        };
        let filed = formats
            .into_iter()
            .zip(files)
            .map(|(format, path)| (format, (path.as_os_str() != "-").then_some(path)));
        Ok(filed.chain(printed.map(|format| (format, None))).collect())
    }

    /// Whether standard output is the report's alone, so that a guest's must not go there.
    pub fn is_for_scripts(&self) -> bool {
        self.pairs().is_ok_and(|all| all.contains(&(Format::Json, None)))
    }

    /// Whether the user asked for a report at all.
    pub fn is_asked_for(&self) -> bool {
        self.format.contains(&Format::Json) || !self.output.is_empty()
    }

    /// Refuses a file that plainly cannot be written or is one of the `inputs`, before any work is done.
    pub fn targets(&self, inputs: &[PathBuf]) -> Result<Vec<Target>, Error> {
        for (index, path) in self.output.iter().enumerate() {
            let is_it = |other: &PathBuf| {
                other.canonicalize().is_ok_and(|it| path.canonicalize().is_ok_and(|own| own == it))
            };
            let cause = match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
                _ if inputs.iter().any(is_it) => "it is the module itself, or another input",
                _ if self.output[..index].contains(path) => "it is named twice",
                _ if path.is_dir() => "it is a folder",
                Some(folder) if !folder.is_dir() => "its folder does not exist",
                _ => continue,
            };
            return Err(unwritable(Some(path), cause));
        }
        self.pairs()
    }

    /// The same for a verb whose report is no list of tests.
    pub fn prepare(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        if self.targets(inputs)?.iter().any(|(format, _)| ![Format::Human, Format::Json].contains(format)) {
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
