//! The files that `reduce` writes. Each is whole at every moment, and none is the user's input.

use super::Error;
use crate::analysis::{News, Symptom};
use crate::report::{Milestone, OtherBug, describe};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A line of progress is printed when the size has halved, or else after this many seconds.
const QUIET_SECONDS: f64 = 5.0;

pub struct Results {
    /// As it was typed, and with links followed.
    output: PathBuf,
    target: PathBuf,
    start: Instant,
    shown: Option<Milestone>,
    pub history: Vec<Milestone>,
    pub others: Vec<OtherBug>,
    other_paths: Vec<PathBuf>,
    pub error: Option<Error>,
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot write to {}: {cause}", path.display()), "give `--output` another file")
}

impl Results {
    /// Refuses an `output` that cannot be written or is one of the files to `spare`, before any work.
    pub fn new(output: &Path, spare: [(&Path, &str); 2]) -> Result<Results, Error> {
        let folder = output.parent().unwrap_or(output);
        let linked = output.read_link().map_or(output.to_owned(), |link| folder.join(link));
        let target = output.canonicalize().unwrap_or(linked);
        if let Some((_, what)) =
            spare.iter().find(|(path, _)| path.canonicalize().is_ok_and(|it| it == target))
        {
            return Err(unwritable(output, format!("it is the {what}, which is never overwritten")));
        }
        if target.file_name().is_none() || output.as_os_str() == "-" || (target.exists() && !target.is_file())
        {
            return Err(unwritable(output, "it is not a plain file"));
        }
        draft_beside(&target).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unwritable(output, "its folder does not exist"),
            kind => unwritable(output, kind),
        })?;
        Ok(Results {
            output: output.to_owned(),
            target,
            start: Instant::now(),
            shown: None,
            history: Vec::new(),
            others: Vec::new(),
            other_paths: Vec::new(),
            error: None,
        })
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Saves what was found, and gives whether that worked.
    pub fn take(&mut self, news: News, show: impl Fn(&str, bool)) -> bool {
        let saved = match news {
            News::Best(input) => self.take_best(input, show),
            News::Other(index, input, symptom) => self.take_other(index, input, symptom),
        };
        saved.map_err(|error| self.error = Some(error)).is_ok()
    }

    fn take_best(&mut self, input: &[u8], show: impl Fn(&str, bool)) -> Result<(), Error> {
        replace(&self.target, input).map_err(|error| unwritable(&self.output, error))?;
        let now = Milestone { seconds: self.seconds(), bytes: input.len() as u64 };
        if self.history.last().is_none_or(|last| last.bytes != now.bytes) {
            let is_news =
                |last: Milestone| 2 * now.bytes <= last.bytes || now.seconds > last.seconds + QUIET_SECONDS;
            let lasts = self.shown.is_none_or(is_news);
            show(&now.line(), lasts);
            self.shown = if lasts { Some(now) } else { self.shown };
            self.history.push(now);
        }
        Ok(())
    }

    fn take_other(&mut self, index: usize, input: &[u8], symptom: &Symptom) -> Result<(), Error> {
        if index == self.other_paths.len() {
            self.other_paths.push(self.unused_path());
        }
        let path = &self.other_paths[index];
        replace(path, input).map_err(|error| unwritable(path, error))?;
        let (file, summary) = (path.display().to_string(), describe::symptom(symptom));
        let other = OtherBug { file, bytes: input.len() as u64, summary };
        self.others.splice(index..self.others.len().min(index + 1), [other]);
        Ok(())
    }

    /// `small.other-1.txt` beside `small.txt`, or the next number that no file has.
    fn unused_path(&self) -> PathBuf {
        let numbered = |number: u32| {
            let path = self.output.with_extension(format!("other-{number}"));
            path.with_added_extension(self.output.extension().unwrap_or_default())
        };
        (1..).map(numbered).find(|path| path.symlink_metadata().is_err()).expect("numbers never run out")
    }
}

fn draft_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // A temporary file is its owner's alone, and this one is to be like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    builder.prefix(".ndwasm-").tempfile_in(folder.unwrap_or(Path::new(".")))
}

/// A reader sees the old bytes or the new, whenever the process ends.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    draft.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path)?;
    Ok(())
}
