//! Prints warnings and reports.

use crate::cli::ci::bazel;
use crate::cli::ci::detect::{cache_directory, is_in_ci, is_on_github};
use crate::engine::session::config::settings::Format;
use crate::engine::session::error::Error;
use crate::engine::session::stored::files;
use crate::engine::session::stored::tokens::shorten;
use crate::report::render::human;
use crate::report::{TestReport, Verbosity};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// A format, and its file unless it goes to standard output.
pub type Target = (Format, Option<PathBuf>);

pub fn warn(words: &str) {
    if !Verbosity::Quiet.is_chosen() {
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

pub fn unwritable_report(path: Option<&Path>, cause: impl std::fmt::Display) -> Error {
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
        result = result.and(written.map_err(|error| unwritable_report(path.as_deref(), error)));
    }
    result
}

/// Whether a person is reading standard output now. Anything that is stored has whole tokens, since the cache
/// may be gone by the time that it is read.
pub fn wants_short_tokens() -> bool {
    std::io::stdout().is_terminal() && !is_in_ci() && !is_on_github() && bazel::scratch().is_none()
}

/// Moves the long tokens of `tests` into files, if a person is about to read them.
pub fn shorten_for_reader<'a>(tests: impl IntoIterator<Item = &'a mut TestReport>) {
    if let Some(cache) = cache_directory().filter(|_| wants_short_tokens()) {
        tests.into_iter().for_each(|test| shorten(test, &cache));
    }
}
