//! The command line: one file a verb, each of which parses, calls and prints.

mod audit;
mod call;
mod changes;
mod check;
mod config;
mod confirm;
mod coverage;
mod echo;
mod error;
mod examine;
mod explore;
mod files;
mod modules;
mod naming;
mod options;
mod output;
mod record;
mod recording;
mod reduce;
mod replay;
mod results;
mod run;
mod runner;
mod selection;
mod signals;
mod values;
mod workers;

#[cfg(any(test, fuzzing))]
pub use naming::parse_saved;

use crate::report::{ExitCode, text};
use crate::sandbox::interrupt;
use call::Call;
use clap::{CommandFactory, Parser, Subcommand};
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
    /// Run once against the real clock, entropy, variables and files, and save that world
    Record(record::Args),
    /// Generate step sequences for a harness of the guest SDK, check them, and reduce what is found
    Explore(explore::Args),
    /// Shrink a program's standard input while it stays flaky, or keeps failing the same way
    Reduce(reduce::Args),
    /// Without running: which functions can reach a source of nondeterminism, and by what path
    Audit(audit::Args),
    /// Be the target runner of `cargo test` or `cargo nextest run`, under which a flaky test fails
    Runner(runner::Args),
}

/// Runs ndwasm with these arguments, the first of which is the program's name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> std::process::ExitCode {
    let mut args: Vec<_> = args.into_iter().collect();
    if let Some(code) = crate::cargo::wrapper::serve(args.get(1..).unwrap_or_default()) {
        return code;
    }
    // Cargo passes a subcommand its own name.
    if args.get(1).is_some_and(|first| first == "ndwasm") {
        args.remove(1);
    }
    crate::platform::survive_file_limit();
    let (code, words) = match std::panic::catch_unwind(|| dispatch(&args)) {
    Ok(Ok(code)) => return code.into(),
    Ok(Err(Error::Host(_))) if interrupt::is_asked() => (ExitCode::Interrupted, "interrupted".to_owned()),
    Ok(Err(error)) => (ExitCode::Error, error.to_string()),
    Err(_) => (ExitCode::Error, "ndwasm itself has a bug, which says nothing about your tests\nhelp: report it, with the message above".to_owned()),
};
    let red = anstyle::AnsiColor::BrightRed.on_default().bold();
    _ = writeln!(anstream::stderr(), "{red}error{red:#}: {}", text::shown(&words));
    (code as u8).into()
}

fn dispatch(args: &[OsString]) -> Result<u8, Error> {
    let mut verbs = Cli::command();
    let matches = match verbs.try_get_matches_from_mut(args) {
        Ok(matches) => matches,
        Err(usage) => {
            _ = usage.print();
            return Ok(if usage.use_stderr() { ExitCode::Error } else { ExitCode::Success } as u8);
        }
    };
    let (name, given) = matches.subcommand().expect("a verb is required");
    let verb = verbs.find_subcommand(name).expect("it was just matched");
    let call = Call::new(&verbs, verb, &args[2..], given)?;
    match name {
        "check" => check::execute(&call, &crate::analysis::check),
        "attribute" => check::execute(&call, &crate::analysis::attribute),
        "replay" => replay::execute(&call),
        "record" => record::execute(&call),
        "run" => run::execute(&call),
        "audit" => audit::execute(&call),
        "explore" => explore::execute(&call),
        "reduce" => reduce::execute(&call),
        _ => runner::execute(&call),
    }
}
