//! ndwasm between Cargo and the programs that Cargo starts: rustc, rustdoc and build scripts.
//!
//! It adds compiler flags, and so leaves the user's `RUSTFLAGS` and configuration as they are. And when a crate does not
//! build, it leaves a placeholder and reports success, so that Cargo goes on with all that does not use that crate.

pub(super) mod arguments;
mod compile;
pub(super) mod dep_info;
pub(super) mod doctests;
pub(super) mod flags;
mod mirror;
pub(super) mod patches;
pub(super) mod placeholder;
mod script;
pub(super) mod settings;

use arguments::Arguments;
use settings::{Purpose, WrapperSettings};
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

/// Acts as the wrapper, if this process was started as one. `args` are without the program's name.
pub fn serve(args: &[OsString]) -> Option<ExitCode> {
    let settings = WrapperSettings::inherited()?;
    let (first, rest) = args.split_first()?;
    let result = if first == script::LAUNCH {
        script::run(&settings, rest)
    } else if settings.is_in_build_script {
        Arguments::read(args).and_then(|args| compile::probe(&settings, &settings.toolchain.rustc, &args))
    } else if first == "runner" {
        // Under `ndwasm test` the runner is a child of Cargo too.
        return None;
    } else if first.as_encoded_bytes().starts_with(b"-") {
        let serve = if settings.purpose == Purpose::Forward {
            doctests::forward::test
        } else {
            doctests::rustdoc::build
        };
        Arguments::read(args).and_then(|args| serve(&settings, &args))
    } else {
        Arguments::read(rest).and_then(|args| compile::compile(&settings, first.as_ref(), &args))
    };
    Some(result.unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: ndwasm's wrapper for {} failed: {error}", first.display());
        ExitCode::FAILURE
    }))
}
