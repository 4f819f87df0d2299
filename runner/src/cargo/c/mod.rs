//! C for the Linux target: ndwasm as the compiler and the archiver of build scripts.
//!
//! The code is compiled by the machine's clang or zig.

mod archive;
mod clang;
mod driver;
mod options;
pub(super) mod settings;
pub(super) mod tools;

use super::wrapper::settings::WrapperSettings;
use crate::report::Verbosity;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use tools::Tool;

/// Acts as one of the [`Tool`]s, if this process was started as one. `args` are without the program's name.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let (first, rest) = args.split_first()?;
    let tool = Tool::ALL.into_iter().find(|tool| *first == *tool.option())?;
    // The crate `cc` takes an option for unsupported if the compiler prints anything.
    Verbosity::Quiet.choose();
    let run = || {
        let words = Vec::from_iter(rest.iter().map(|word| word.to_string_lossy().into_owned()));
        let settings = WrapperSettings::inherited().ok_or(io::Error::other("it is for build scripts"));
        match tool {
            Tool::C | Tool::Cpp => driver::run(&settings?, tool, &words),
            Tool::Archiver => archive::run(&words).map(|()| ExitCode::SUCCESS),
        }
    };
    Some(run().unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: ndwasm's {} failed: {error}", tool.name());
        ExitCode::FAILURE
    }))
}
