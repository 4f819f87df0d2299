//! The files that `reduce` writes. Each is replaced atomically, and no one can read it who cannot read the input.

use super::files::{replace_as_guarded_as, unwritable, writable};
use crate::engine::session::error::Error;
use crate::engine::session::events::{EventSink, SessionEvent};
use crate::engine::{Progress, Symptom, describe};
use crate::report::{Milestone, OtherBug};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub struct ReducedFiles {
    /// As it was typed.
    output: PathBuf,
    /// The same with links followed.
    target: PathBuf,
    original: Option<std::fs::Metadata>,
    start: Instant,

    pub history: Vec<Milestone>,
    pub others: Vec<OtherBug>,
    other_paths: Vec<PathBuf>,
    pub error: Option<Error>,
}

impl ReducedFiles {
    /// Refuses an `output` that cannot be written, before any work.
    pub fn new(output: &Path, input: &Path) -> Result<ReducedFiles, Error> {
        let target = writable(output)?;
        Ok(ReducedFiles {
            output: output.to_owned(),
            target,
            original: input.metadata().ok(),
            start: Instant::now(),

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
    pub fn take(&mut self, progress: Progress, events: &dyn EventSink) -> bool {
        let saved = match progress {
            Progress::Best(input) => self.take_best(input, events),
            Progress::Other(index, input, symptom) => self.take_other(index, input, symptom),
        };
        saved.map_err(|error| self.error = Some(error)).is_ok()
    }

    fn take_best(&mut self, input: &[u8], events: &dyn EventSink) -> Result<(), Error> {
        replace_as_guarded_as(&self.target, input, self.original.as_ref())
            .map_err(|error| unwritable(&self.output, error))?;
        let now = Milestone { seconds: self.seconds(), bytes: input.len() as u64 };
        if self.history.last().is_none_or(|last| last.bytes != now.bytes) {
            events.receive(SessionEvent::InputReduced(now));
            self.history.push(now);
        }
        Ok(())
    }

    fn take_other(&mut self, index: usize, input: &[u8], symptom: &Symptom) -> Result<(), Error> {
        if index == self.other_paths.len() {
            self.other_paths.push(self.unused_path());
        }
        let path = &self.other_paths[index];
        replace_as_guarded_as(path, input, self.original.as_ref())
            .map_err(|error| unwritable(path, error))?;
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
