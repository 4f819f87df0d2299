//! The command line. It parses, calls the engine, and prints.

mod args;
mod call;
mod ci;
mod commands;
mod manual;
mod protect;
mod subcommands;
mod terminal;

use crate::engine::session::config::file::Config;
use crate::engine::session::error::Error;
use crate::engine::session::tasks::check::CheckMode;
use crate::report::{ExitCode, text};
use crate::wasm::interrupt;
use call::Call;
use clap::FromArgMatches;
use std::ffi::OsString;
use std::io;
use std::io::Write;
use subcommands::{Cli, Subcommand};
use terminal::print::print;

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
    let given = args.get(1..).unwrap_or_default();
    if let Some(code) = crate::cargo::c::serve(given).or_else(|| crate::cargo::wrapper::serve(given)) {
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

fn dispatch(words: &[OsString]) -> Result<u8, Error> {
    let parsed = subcommands::command()
        .try_get_matches_from(words)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) => {
            _ = usage.print();
            return Ok(if usage.use_stderr() { ExitCode::Error } else { ExitCode::Success } as u8);
        }
    };
    let leading = || words.iter().take_while(|word| word.to_str() != matches.subcommand_name());
    // The subcommands that are about ndwasm itself must work beside a broken `ndwasm.toml`, so it is read on demand.
    let call = || {
        let manifest = matches.subcommand().and_then(|(_, given)| given.try_get_one("manifest_path").ok()?);
        Call::new(words, manifest).inspect(|call| cli.output_args.apply(&call.config, leading()))
    };
    match &cli.subcommand {
        Subcommand::Check(args) => commands::check::execute(args, &call()?, CheckMode::Check),
        Subcommand::Attribute(args) => commands::check::execute(args, &call()?, CheckMode::Attribute),
        Subcommand::Replay(args) => commands::replay::execute(args, &call()?),
        Subcommand::Run(args) => commands::run::execute(args, &call()?),
        Subcommand::Record(args) => commands::record::execute(args, &call()?),
        Subcommand::Explore(args) => commands::explore::execute(args, &call()?),
        Subcommand::Reduce(args) => commands::reduce::execute(args, call()?),
        Subcommand::Audit(args) => commands::audit::execute(args, &call()?),
        Subcommand::Test(_) => commands::forward::execute("test", words),
        Subcommand::Nextest(_) => commands::forward::execute("nextest", words),
        Subcommand::Runner(args) => commands::runner::execute(args, &call()?),
        Subcommand::Merge(args) => commands::merge::execute(args, &call()?),
        Subcommand::Clean(args) => {
            cli.output_args.apply(&Config::default(), leading());
            commands::clean::execute(args)
        }
        Subcommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut subcommands::command(), "ndwasm", &mut script);
            print_document(Ok(script))
        }
        Subcommand::Man => print_document(manual::page()),
        Subcommand::Schema => print_document(Ok(crate::report::schema::SCHEMA.into())),
    }
}

fn print_document(document: io::Result<Vec<u8>>) -> Result<u8, Error> {
    match document.and_then(|bytes| print(&String::from_utf8_lossy(&bytes))) {
        Ok(()) => Ok(ExitCode::Success as u8),
        Err(error) => {
            Err(Error::usage(format!("cannot write to standard output: {error}"), "send it elsewhere"))
        }
    }
}
