//! `reduce`: shrinks a program's standard input while it stays flaky, or keeps failing the same way.

use crate::engine::describe::Described;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::events::SessionEvent;
use crate::engine::session::loading::modules::{Module, ModuleFile};
use crate::engine::session::loading::naming::Named;
use crate::engine::session::stored::files::read_bounded;
use crate::engine::session::stored::reduced::ReducedFiles;
use crate::engine::{self, Finding, Goal, Sandboxed, Subject, reduce_input};
use crate::report::{FORMAT, Likelihood, Reduction};
use crate::wasm::{Test, interrupt};
use ndwasm_model::units::count;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Each candidate under way takes eight bytes of memory for each byte of the input, so the input must be modest.
const LARGEST_INPUT: u64 = 64 << 20;

pub struct ReduceOptions {
    pub file: PathBuf,
    /// The guest's arguments.
    pub args: Vec<String>,
    pub input: PathBuf,
    pub output: PathBuf,
    pub goal: Goal,
}

pub struct Reduced {
    pub report: Reduction,
    /// The smallest input that was found.
    pub input: Vec<u8>,
    pub seconds: f64,
}

pub fn reduce_file(session: &Session, options: &ReduceOptions) -> Result<Reduced, Error> {
    let input = read_bounded(&options.input, "--input", LARGEST_INPUT)?;
    let source =
        if options.input.as_os_str() == "-" { Path::new(crate::platform::STDIN) } else { &options.input };
    let mut files = ReducedFiles::new(&options.output, source)?;
    session.with_workers(|engines| {
        let module = ModuleFile::of_file(&options.file, None)?.load(session, engines, &options.args)?;
        module.notes().iter().for_each(|note| session.warn(note));
        options.reduce(session, &module, &input, &mut files)
    })
}

impl ReduceOptions {
    fn reduce(
        &self,
        session: &Session,
        module: &Module,
        input: &[u8],
        files: &mut ReducedFiles,
    ) -> Result<Reduced, Error> {
        let (test, goal, mut settings) = (Test::command(), self.goal, session.settings());
        let plan = session.plan(&settings, module.sandbox.inputs(), &test);
        let bare = Sandboxed::new(module.sandbox.clone(), &test);
        let subject = bare.given(input, Duration::MAX);
        session.emit(SessionEvent::ReductionStarted);
        session.emit(SessionEvent::Interruptible);
        let reduction =
            reduce_input(&*subject, &plan, input, goal, &mut |progress| files.take(progress, session.events));
        session.emit(SessionEvent::Finished);
        files.error.take().map_or(Ok(()), Err)?;
        if let (Err(_), Some(best), true) = (&reduction, files.history.last(), interrupt::is_asked()) {
            session.warn(&format!(
                "the smallest input so far has {}, and is in {}",
                count(best.bytes, "byte"),
                self.output.display()
            ));
        }
        let reduction = reduction?.map_err(|finding| self.has_no_bug(finding))?;

        // The replay command reads the reduced input from where it now lies.
        settings.run.stdin = Some(self.output.clone());
        let module = &module.with(&settings.run)?;
        let described = Described { test: &test, naming: &Named::of(module, &test) };
        let likelihood = goal
            .probability
            .zip(reduction.likelihood)
            .map(|(asked, it)| Likelihood::of(asked, it.is_met, it.share));
        let test = described.finding(reduction.finding);
        let report = Reduction {
            format: FORMAT,
            output: self.output.display().to_string(),
            original_bytes: input.len() as u64,
            bytes: reduction.input.len() as u64,
            calls: reduction.calls,
            cut_short: reduction.cut_short,
            probability: likelihood,
            history: files.history.clone(),
            others: files.others.clone(),
            test,
        };
        Ok(Reduced { report, input: reduction.input, seconds: files.seconds() })
    }

    fn has_no_bug(&self, finding: Finding) -> Error {
        let lead = format!("{} is neither flaky nor failing", self.input.display());
        match (finding.verdict, finding.incident) {
            (_, Some(incident)) => Error::usage(
                format!(
                    "{lead}, since its run is stopped: {}",
                    incident.excuse.map_or(incident.outcome.to_string(), |it| it.to_string())
                ),
                "a limit is no failure; raise it, or have the program panic before it is reached",
            ),
            (engine::Verdict::Deterministic, _) => Error::usage(
                format!("{lead}: the program passes with it, and makes no choice"),
                "see what it does with `ndwasm run WASM --stdin FILE`; its arguments go after `--`",
            ),
            _ => Error::usage(
                format!("{lead}: the program passes alike with it in {}", count(finding.runs, "world")),
                "try more worlds with `--runs N`, or wider ones with `--extreme`",
            ),
        }
    }
}
