//! Runs a Cargo command of the user's own for a guest's target, with ndwasm as its runner.

use super::wrapper::arguments::Arguments;
use super::wrapper::settings::Purpose;
use super::{CargoError, Request, compiler};
use ndwasm_model::Triple;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// Runs `cargo SUBCOMMAND ARGS`. `cache` is ndwasm's cache directory.
pub fn forward(
    subcommand: &str,
    args: &[OsString],
    cache: Option<PathBuf>,
) -> Result<ExitStatus, CargoError> {
    let own = args.iter().take_while(|word| *word != "--");
    let own = Arguments(own.map(|word| word.to_string_lossy().into_owned()).collect());
    let triple =
        own.values("--target").next().map(|name| name.parse().map_err(CargoError::Target)).transpose()?;
    let manifest_path = own.values("--manifest-path").next().map(PathBuf::from);
    let request = Request {
        manifest_path,
        triple: triple.or(Some(Triple::Linux)),
        settings: own.0,
        cache,
        ..Request::default()
    };
    let (workspace, compiler) = compiler::prepare(&request, Purpose::Forward)?;
    compiler.notes.iter().for_each(|note| anstream::eprintln!("note: {note}"));
    let settings = compiler.wrapper_settings(Purpose::Forward);
    let mut cargo = compiler.cargo(&settings, &compiler.directory(&workspace, Purpose::Forward))?;
    let installed =
        settings.install(&mut cargo, "RUSTDOC").and_then(|()| set_runner(&mut cargo, compiler.triple));
    installed.map_err(|error| CargoError::Missing("ndwasm", error))?;
    cargo.arg(subcommand).args(args).status().map_err(|error| CargoError::Missing("cargo", error))
}

fn set_runner(cargo: &mut Command, triple: Triple) -> io::Result<()> {
    let mut program = std::env::current_exe()?;
    // Cargo splits the variable at white space, so such a path has to be found through `PATH`.
    if program.to_string_lossy().contains(char::is_whitespace) {
        let others = std::env::var_os("PATH").unwrap_or_default();
        let directories =
            program.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&others));
        cargo.env("PATH", std::env::join_paths(directories).map_err(io::Error::other)?);
        program = program.file_name().unwrap_or_default().into();
    }
    let name = triple.name().to_uppercase().replace('-', "_");
    cargo.env(format!("CARGO_TARGET_{name}_RUNNER"), format!("{} runner", program.display()));
    Ok(())
}
