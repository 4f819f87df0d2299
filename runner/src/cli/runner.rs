//! `runner`: stands in for a test binary under `cargo test` and nextest, and speaks as libtest does.

use super::accepted::accept;
use super::call::Call;
use super::cases::cases;
use super::ci::regressions::Saving;
use super::examine::examine;
use super::live_output::Piped;
use super::machine::RunArgs;
use super::modules::{Module, ModuleFile};
use super::naming::{shorten, wants_short_tokens};
use super::options::{Sampling, Worlds};
use super::output::{print, warn};
use super::workers::Jobs;
use super::{Error, live_output as echo};
use crate::engine::check;
use crate::report::ExitCode;
use crate::report::render::libtest::Reader;
use crate::report::render::{junit, libtest};
use crate::wasm::{Entry, LibtestArgs, Outcome, Part, Recorders, Test};
use indicatif::ProgressBar;
use ndwasm_model::World;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// With one of these a test binary prints something and runs no test.
const QUERIES: [&str; 3] = ["--list", "--help", "-h"];

#[derive(clap::Args)]
pub struct Args {
    /// The test binary, and then libtest's own arguments. ndwasm's options go before it
    #[arg(value_name = "WASM [ARGS]", required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    worlds: Worlds,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    machine: RunArgs,
    /// Fail if a smaller share of the binary's selected tests got a verdict [default: no minimum]
    #[arg(long, value_name = "PERCENT", value_parser = super::values::percent)]
    min_checked: Option<f64>,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let args: Args = call.options(&[])?;
    let (path, rest) = args.command.split_first().map_or(("", &[][..]), |(path, rest)| (path, rest));
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let source = ModuleFile::of_file(Path::new(path), package.as_deref())?;
    let given = LibtestArgs::of(rest);
    let code = args.jobs.with_workers(&args.machine.limits(), |engines| {
        let module = source.load(engines, &args.machine, rest)?;
        if given.has(&QUERIES) {
            return show_baseline(&module, &Test::command());
        }
        let tests = module.sandbox.tests()?;
        let is_command = tests.iter().any(|test| test.entry == Entry::Command);
        if is_command {
            show_baseline(&module, &Test::command())?;
        }
        // libtest's arguments have done their work, and would only clutter the replay command.
        let module = if is_command {
            module
        } else {
            source.load_from(module.sandbox.program(), &args.machine, &[])?
        };
        let start = Instant::now();
        let mut cases = cases(call, &module, tests, |_| true)?;
        // Cargo judges a test by its exit code alone.
        if !args.sampling.says_what_to_compare() {
            cases.iter_mut().for_each(|case| case.plan.compare.output = Part::Nothing);
        }
        if !is_command && given.has(&["--nocapture", "--no-capture"]) {
            for case in cases.iter().filter(|case| case.test.ignored.is_none()) {
                show_baseline(&case.module, &case.test)?;
            }
        }
        Saving::default().load(package.as_deref())?.give(&mut cases);
        let mut report = examine(&cases, &check, &ProgressBar::hidden())?;
        accept(call, &mut report);
        report.min_checked = args.min_checked;
        if wants_short_tokens() {
            report.tests.iter_mut().for_each(shorten);
        }
        let filtered_out = module.sandbox.tests()?.len().saturating_sub(cases.len());
        let is_under_nextest = std::env::var_os("NEXTEST").is_some() && given.has(&["--exact"]);
        let reader = if is_command || is_under_nextest { Reader::OfExitCode } else { Reader::OfOutput };
        _ = print(&match given.value("--format").filter(|_| !is_command) {
            Some("json") => libtest::render_events(&report, reader, filtered_out, start.elapsed()),
            Some("junit") => junit::render(&report),
            _ => libtest::render(&report, reader, filtered_out, start.elapsed()),
        });
        report.shortfall().iter().for_each(|words| warn(words));
        // nextest has asked for one test by its name.
        Ok(if report.shortfall().is_some() || (is_under_nextest && report.tests.is_empty()) {
            ExitCode::TestsFailed
        } else {
            libtest::exit_code(&report, reader)
        })
    })?;
    Ok(code as u8)
}

/// Runs a test once, with its own output.
fn show_baseline(module: &Module, test: &Test) -> Result<ExitCode, Error> {
    let run = |echo| {
        module.sandbox.run(test, World::BASELINE, Recorders { echo: Some(echo), ..Recorders::default() })
    };
    let passes = echo::showing(Piped::AsTheyAre, module.sandbox.secrets(), run)?.outcome == Outcome::Pass;
    Ok(if passes { ExitCode::Success } else { ExitCode::TestsFailed })
}
