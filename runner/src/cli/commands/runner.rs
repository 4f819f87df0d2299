//! `runner`: stands in for a test binary under `cargo test` and nextest, and speaks as libtest does.

use crate::cli::args::run::{JobsArg, RunArgs};
use crate::cli::args::worlds::{SamplingArgs, WorldArgs};
use crate::cli::call::Call;
use crate::cli::terminal::guest_output::Piped;
use crate::cli::terminal::print::{print, shorten_for_reader, warn};
use crate::cli::terminal::progress::Reporter;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::config::values;
use crate::engine::session::error::Error;
use crate::engine::session::tasks::runner::{RunnerOutcome, Tested, stand_in};
use crate::report::render::junit;
use crate::report::render::libtest::{self, Reader};
use crate::report::{ExitCode, text};
use crate::wasm::LibtestArgs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The test binary, and then libtest's own arguments. ndwasm's options go before it
    #[arg(value_name = "WASM [ARGS]", required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    jobs: JobsArg,
    #[command(flatten)]
    worlds: WorldArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    run: RunArgs,
    /// Fail if a smaller share of the binary's selected tests got a verdict [default: no minimum]
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    min_checked: Option<f64>,
}

pub fn execute(args: &Args, call: &Call) -> Result<u8, Error> {
    let reporter = Reporter::plain(Piped::AsTheyAre);
    let typed = TestSettings {
        worlds: args.worlds.settings(),
        sampling: args.sampling.settings(),
        run: args.run.settings(),
    };
    let session = call.session(typed, &args.jobs, &reporter);
    let (path, rest) = args.command.split_first().map_or(("", &[][..]), |(path, rest)| (path, rest));
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let Tested { mut report, is_command, has_doctests, filtered_out, took } =
        match stand_in(&session, Path::new(path), package.as_deref(), rest)? {
            RunnerOutcome::Answered { passed: true } => return Ok(ExitCode::Success as u8),
            RunnerOutcome::Answered { passed: false } => return Ok(ExitCode::TestsFailed as u8),
            RunnerOutcome::Listed(names) => {
                _ = print(&String::from_iter(
                    names.iter().map(|name| format!("{}: test\n", text::inline(name))),
                ));
                return Ok(ExitCode::Success as u8);
            }
            RunnerOutcome::Tested(tested) => *tested,
        };
    report.min_checked = args.min_checked.or(call.config.report.min_checked);
    shorten_for_reader(&mut report.tests);
    let given = LibtestArgs::of(rest);
    let is_under_nextest = std::env::var_os("NEXTEST").is_some() && given.has(&["--exact"]);
    let reader =
        if is_command || has_doctests || is_under_nextest { Reader::OfExitCode } else { Reader::OfOutput };
    _ = print(&match given.value("--format").filter(|_| !is_command) {
        Some("json") => libtest::render_events(&report, reader, filtered_out, took),
        Some("junit") => junit::render(&report),
        _ => libtest::render(&report, reader, filtered_out, took),
    });
    report.shortfall().iter().for_each(|words| warn(words));
    // nextest has asked for one test by its name.
    Ok(if report.shortfall().is_some() || (is_under_nextest && report.tests.is_empty()) {
        ExitCode::TestsFailed
    } else {
        libtest::exit_code(&report, reader)
    } as u8)
}
