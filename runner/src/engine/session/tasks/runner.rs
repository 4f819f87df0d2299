//! `runner`: checks the tests that libtest's own arguments select in one test binary.

use crate::engine::check_in_turns;
use crate::engine::session::accepted::accept;
use crate::engine::session::config::settings::RegressionSettings;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::examine::{examine, report_of};
use crate::engine::session::loading::cases::cases;
use crate::engine::session::loading::modules::{Module, ModuleFile};
use crate::report::Report;
use crate::wasm::{self, Entry, LibtestArgs, Part, Recorders, Test};
use ndwasm_model::World;
use std::path::Path;
use std::time::{Duration, Instant};

/// With one of these a test binary prints something and runs no test.
const QUERIES: [&str; 3] = ["--list", "--help", "-h"];

pub enum RunnerOutcome {
    /// The arguments asked the binary a question, and its answer has been emitted.
    Answered {
        passed: bool,
    },
    /// They asked for the names of doctests, which a module does not know itself.
    Listed(Vec<String>),
    Tested(Box<Tested>),
}

pub struct Tested {
    pub report: Report,
    /// Whether the binary has a `main` of its own in place of libtest.
    pub is_command: bool,
    pub has_doctests: bool,
    pub filtered_out: usize,
    pub took: Duration,
}

/// `args` are libtest's. `package` is the directory of the package that the binary is of.
pub fn stand_in(
    session: &Session,
    binary: &Path,
    package: Option<&Path>,
    args: &[String],
) -> Result<RunnerOutcome, Error> {
    let (source, given, settings) =
        (ModuleFile::of_file(binary, package)?, LibtestArgs::of(args), session.settings());
    let show_baseline = |module: &Module, test: &Test| {
        session.run_live(&module.sandbox, test, World::BASELINE, Recorders::default())
    };
    session.with_workers(|engines| {
        let module = source.load(session, engines, args)?;
        let has_doctests = source.doctests().is_some();
        if has_doctests && given.has(&QUERIES) {
            return Ok(RunnerOutcome::Listed(
                module.sandbox.tests()?.into_iter().map(|test| test.name).collect(),
            ));
        }
        if given.has(&QUERIES) {
            let passed = show_baseline(&module, &Test::command())?.outcome == wasm::Outcome::Pass;
            return Ok(RunnerOutcome::Answered { passed });
        }
        let tests = module.sandbox.tests()?;
        let is_command = tests.iter().any(|test| test.entry == Entry::Command);
        if is_command {
            show_baseline(&module, &Test::command())?;
        }
        // libtest's arguments have done their work, and would only clutter the replay command.
        let module = if is_command { module } else { module.with_args(&settings.run, &[])? };
        let start = Instant::now();
        let mut cases = cases(session, &module, tests, |_| true)?;
        // Cargo judges a test by its exit code alone.
        if settings.sampling.compare.is_none() {
            cases.iter_mut().for_each(|case| case.plan.compare.output = Part::Nothing);
        }
        if !is_command && given.has(&["--nocapture", "--no-capture"]) {
            for case in cases.iter().filter(|case| case.test.ignored.is_none()) {
                show_baseline(&case.module, &case.test)?;
            }
        }
        RegressionSettings::default().load(package)?.give(&mut cases);
        let examined =
            examine(session, &cases, &|subject, plan, paused| check_in_turns(subject, plan, None, paused))?;
        let mut report = report_of(cases.iter().zip(examined), cases.len());
        accept(session.config, &mut report);
        let filtered_out = module.sandbox.tests()?.len().saturating_sub(cases.len());
        Ok(RunnerOutcome::Tested(Box::new(Tested {
            report,
            is_command,
            has_doctests,
            filtered_out,
            took: start.elapsed(),
        })))
    })
}
