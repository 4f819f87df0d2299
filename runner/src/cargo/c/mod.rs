//! C for the Linux target: ndwasm as the compiler and the archiver of build scripts, and as the linker.
//!
//! The code is compiled by the machine's clang or zig. It calls the same libc as Rust does, and musl for what that lacks.

mod archive;
mod clang;
mod driver;
pub(super) mod linker;
mod lost;
mod musl;
mod options;
pub(super) mod settings;
pub(super) mod tools;

use super::loss::ledger::Ledger;
use super::wrapper::settings::WrapperSettings;
use crate::report::Verbosity;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use tools::Tool;

/// Why the machine has no compiler for the target, if it has none.
pub(super) fn lack_of_compiler(toolchain: &super::toolchain::Toolchain) -> Option<String> {
    clang::Clang::find(toolchain).err().map(|why| why.to_string())
}

/// Acts as the linker or one of the [`Tool`]s, if this process was started as one. `args` are without the program's name.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let (first, rest) = args.split_first()?;
    let tool = Tool::ALL.into_iter().find(|tool| *first == *tool.option());
    if tool.is_none() && first != linker::FLAVOR {
        return None;
    }
    // The crate `cc` takes an option for unsupported if the compiler prints anything.
    Verbosity::Quiet.choose();
    let words = Vec::from_iter(rest.iter().map(|word| word.to_string_lossy().into_owned()));
    let result = match tool {
        None => linker::run(args),
        Some(Tool::Archiver) => {
            Ledger::inherited().iter().for_each(Ledger::end_library);
            archive::run(&words).map(|()| ExitCode::SUCCESS)
        }
        Some(compiler) => WrapperSettings::inherited()
            .ok_or(io::Error::other("it is for build scripts"))
            .and_then(|settings| driver::run(&settings, compiler, &words)),
    };
    Some(result.unwrap_or_else(|error| {
        // The wrapper finds the linker's error by these words.
        _ = writeln!(io::stderr(), "ndwasm as {}: error: {error}", tool.map_or("lld", Tool::name));
        ExitCode::FAILURE
    }))
}
