//! Where a report goes, and in which format.

use super::{Error, files};
use crate::report::{human, json};
use clap::{Args, ValueEnum};
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Report")]
pub struct Output {
    /// The report's format [default: human]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// Write the report to a file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

pub fn warn(words: &str) {
    _ = write!(anstream::stderr(), "{}", human::warning(words));
}

/// A reader that has gone away is no error.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

impl Output {
    pub fn to_terminal(format: Option<Format>) -> Output {
        Output { format, output: None }
    }

    /// Whether standard output is the report's alone, so that a guest's must not go there.
    pub fn is_for_scripts(&self) -> bool {
        self.format == Some(Format::Json) && self.output.is_none()
    }

    /// Whether the user asked for a report at all.
    pub fn is_asked_for(&self) -> bool {
        self.format == Some(Format::Json) || self.output.is_some()
    }

    /// Refuses a file that plainly cannot be written or is one of the `inputs`, before any work is done.
    pub fn prepare(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        let Some(path) = &self.output else { return Ok(()) };
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        match folder {
            _ if inputs.iter().any(|input| {
                input.canonicalize().is_ok_and(|it| path.canonicalize().is_ok_and(|own| own == it))
            }) =>
            {
                Err(self.unwritable(&"it is the module itself"))
            }
            _ if path.is_dir() => Err(self.unwritable(&"it is a folder")),
            Some(folder) if !folder.is_dir() => Err(self.unwritable(&"its folder does not exist")),
            _ => Ok(()),
        }
    }

    fn unwritable(&self, cause: &dyn std::fmt::Display) -> Error {
        let place =
            self.output.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
        Error::usage(
            format!("cannot write the report to {place}: {cause}"),
            "give `--output` a file that can be written",
        )
    }

    /// A report that its file will not take goes to standard output, so that it is not lost.
    pub fn write<R: Serialize>(&self, report: &R, human: impl FnOnce(&R) -> String) -> Result<(), Error> {
        let text = if self.format == Some(Format::Json) { json::render(report) } else { human(report) };
        let written = match &self.output {
            Some(path) => files::write(path, anstream::adapter::strip_str(&text).to_string().as_bytes())
                .inspect_err(|_| _ = print(&text)),
            None => print(&text),
        };
        written.map_err(|error| self.unwritable(&error))
    }
}
