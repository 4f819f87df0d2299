//! Builds and runs doctests for `ndwasm test`.
//!
//! rustdoc could start the runner by itself. But it sees only an exit code, and so would take a flaky or unsupported
//! `should_panic` doctest for one that has panicked.

use super::rustdoc;
use super::units::Fault;
use crate::cargo::doctests::listing::{ListedModule, ModuleNote};
use crate::cargo::wrapper::arguments::Arguments;
use crate::cargo::wrapper::settings::WrapperSettings;
use crate::report::ExitCode::TestsFailed;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

/// Does all that Cargo asks of `rustdoc --test`, with one call of the runner for each module.
pub fn test(settings: &WrapperSettings, given: &Arguments) -> io::Result<ExitCode> {
    let modules = match rustdoc::modules(settings, given) {
        Ok(Ok(modules)) => modules,
        Ok(Err(error)) => return writeln!(io::stderr(), "{error}").map(|()| ExitCode::FAILURE),
        Err(Fault::Io(error)) => return Err(error),
        Err(Fault::Killed(status)) => return settings.report_killed("the compiler", status),
    };
    // The library lies in PROFILE/deps.
    let library = given.dependencies().find(|(name, _)| *name == given.crate_name());
    let profile = library
        .and_then(|(_, file)| file.ancestors().nth(2))
        .ok_or(io::Error::other("Cargo has named no library"))?;
    let mut all_pass = true;
    for ListedModule { path, doctests } in modules {
        ModuleNote { profile: profile.to_owned(), doctests }.write(&path)?;
        let mut runner = Command::new(std::env::current_exe()?);
        runner.arg("runner").arg(path).args(given.values("--test-args").flat_map(str::split_whitespace));
        all_pass &= runner.status()?.success();
    }
    Ok(if all_pass { ExitCode::SUCCESS } else { ExitCode::from(TestsFailed as u8) })
}
