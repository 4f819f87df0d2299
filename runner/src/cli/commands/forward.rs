//! `test` and `nextest`: run that Cargo command with ndwasm as its runner.

use crate::cargo;
use crate::cli::ci::detect::cache_directory;
use crate::engine::session::error::Error;
use crate::report::ExitCode;
use std::ffi::OsString;

// `-vv` is for Cargo, and must not be refused as a repeat of ndwasm's own `-v`.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The command's own arguments. ndwasm's options go into ndwasm.toml
    #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// `words` are all those of the call. clap would drop a `--` and take `--quiet` for ndwasm's own, so Cargo gets them
/// from there.
pub fn execute(subcommand: &str, words: &[OsString]) -> Result<u8, Error> {
    let args = Vec::from_iter(words.iter().skip(1).skip_while(|word| *word != subcommand).skip(1).cloned());
    let status = cargo::forward(subcommand, &args, cache_directory())?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(ExitCode::Interrupted as u8))
}
