//! The command line: one file a subcommand, each of which parses, calls and prints.

mod accepted;
mod audit;
mod call;
mod cases;
mod changes;
mod check;
mod ci;
mod config;
mod confirm;
mod coverage;
mod error;
mod examine;
mod explore;
mod files;
mod live_output;
mod machine;
mod manual;
mod merge;
mod modules;
mod naming;
mod options;
mod output;
mod own_files;
mod progress;
mod protect;
mod record;
mod recording;
mod reduce;
mod replay;
mod results;
mod run;
mod runner;
mod selection;
mod signals;
mod subcommands;
mod values;
mod workers;

#[cfg(any(test, fuzzing))]
pub use naming::parse_saved;

use crate::report::{ExitCode, text};
use crate::wasm::interrupt;
use call::Call;
use error::Error;
use std::ffi::OsString;
use std::io::Write;

/// Runs ndwasm with these arguments, the first of which is the program's name.
///
/// To build a Cargo package it starts the current program again, as a wrapper round rustc. So a program
/// that does that must hand this its own arguments first thing.
///
/// ```
/// let code = ndwasm::main(["ndwasm", "--version"].map(Into::into));
/// assert_eq!(code, std::process::ExitCode::SUCCESS);
/// ```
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
    let ended = std::panic::catch_unwind(|| dispatch(&args));
    ci::bazel::end();
    let (code, words) = match ended {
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
    let mut subcommands = subcommands::command();
    let matches = match subcommands.try_get_matches_from_mut(args) {
        Ok(matches) => matches,
        Err(usage) => {
            _ = usage.print();
            return Ok(if usage.use_stderr() { ExitCode::Error } else { ExitCode::Success } as u8);
        }
    };
    let (name, given) = matches.subcommand().expect("a subcommand is required");
    let subcommand = subcommands.find_subcommand(name).expect("it was just matched");
    if let Some(text) = about_itself(name, given) {
        return output::print(&String::from_utf8_lossy(&text)).map(|()| 0).map_err(|error| {
            Error::usage(format!("cannot write to standard output: {error}"), "send it elsewhere")
        });
    }
    // Options for all subcommands may come before the subcommand, too.
    let mut typed = args[1..].to_vec();
    typed.remove(typed.iter().position(|word| word == name).expect("it was just matched"));
    let call = Call::new(&subcommands, subcommand, &typed, given)?;
    call.options::<subcommands::OutputArgs>(&[])?.apply();
    protect::outputs(&call, None)?;
    match name {
        "check" => check::execute(&call, check::Subcommand::Check),
        "attribute" => check::execute(&call, check::Subcommand::Attribute),
        "replay" => replay::execute(&call),
        "record" => record::execute(&call),
        "merge" => merge::execute(&call),
        "run" => run::execute(&call),
        "audit" => audit::execute(&call),
        "explore" => explore::execute(&call),
        "reduce" => reduce::execute(&call),
        _ => runner::execute(&call),
    }
}

/// What the subcommands print that tell of ndwasm itself.
fn about_itself(subcommand: &str, given: &clap::ArgMatches) -> Option<Vec<u8>> {
    match subcommand {
        "completions" => {
            let mut script = Vec::new();
            clap_complete::generate(
                *given.get_one::<clap_complete::Shell>("shell")?,
                &mut subcommands::command(),
                "ndwasm",
                &mut script,
            );
            Some(script)
        }
        "man" => manual::page().ok(),
        "schema" => Some(crate::report::schema::SCHEMA.into()),
        _ => None,
    }
}
