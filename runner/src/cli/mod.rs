//! The command line: one file a verb, each of which parses, calls and prints.

mod check;
mod echo;
mod error;
mod modules;
mod naming;
mod options;
mod output;
mod replay;
mod run;
mod selection;
mod values;

use crate::report::{ExitCode, text};
use clap::{Parser, Subcommand};
use error::Error;
use std::ffi::OsString;
use std::io::Write;

/// Finds flaky tests, names the cause and the source line, and replays the failure exactly.
///
/// With no WASM, a command builds and uses the tests of the Cargo package in the current folder.
#[derive(Parser)]
#[command(name = "ndwasm", bin_name = "ndwasm", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Is anything flaky? Vary all factors together, and explain the first disagreement of each test
    Check(check::Args),
    /// What does each test depend on? Vary one factor at a time, then together, and give each cause
    Attribute(check::Args),
    /// Run the world of a token again, and show the guest's output
    Replay(replay::Args),
    /// Run a program once, hermetically, with its own output and exit code
    Run(run::Args),
}

/// Runs ndwasm with these arguments, the first of which is the program's name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> std::process::ExitCode {
    let mut args: Vec<_> = args.into_iter().collect();
    // Cargo passes a subcommand its own name.
    if args.get(1).is_some_and(|first| first == "ndwasm") {
        args.remove(1);
    }
    let result = match Cli::try_parse_from(args).map(|cli| cli.verb) {
        Ok(Verb::Check(args)) => check::execute(&args, crate::analysis::check),
        Ok(Verb::Attribute(args)) => check::execute(&args, crate::analysis::attribute),
        Ok(Verb::Replay(args)) => replay::execute(&args),
        Ok(Verb::Run(args)) => run::execute(&args),
        Err(usage) => {
            _ = usage.print();
            Ok(if usage.use_stderr() { ExitCode::Error } else { ExitCode::Success } as u8)
        }
    };
    let code = result.unwrap_or_else(|error: Error| {
        let red = anstyle::AnsiColor::BrightRed.on_default().bold();
        _ = writeln!(anstream::stderr(), "{red}error{red:#}: {}", text::shown(&error.to_string()));
        ExitCode::Error as u8
    });
    code.into()
}
