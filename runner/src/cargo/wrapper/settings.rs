//! What the ndwasm that runs Cargo tells the wrapper.

use crate::cargo::c::settings::CSettings;
use crate::cargo::toolchain::Toolchain;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

/// Holds the [`WrapperSettings`] as JSON. Its presence tells ndwasm that it was started as the wrapper.
pub const SETTINGS_VARIABLE: &str = "NDWASM_RUSTC_WRAPPER";

/// What a build is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Tests that ndwasm runs.
    #[default]
    Check,
    /// Keep every function of the user's, unoptimised, and keep relocations, which say what the data points to.
    Audit,
    /// The user's own Cargo command, which an error in a selected package must fail.
    Forward,
    /// std, and the crates that the guest's libc uses.
    Sysroot,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WrapperSettings {
    pub purpose: Purpose,
    pub toolchain: Toolchain,
    /// The sysroot of the Linux target, if that is what is built for.
    pub sysroot: Option<PathBuf>,
    /// Whether Cargo rebuilds WASI's std so that panics unwind.
    pub unwind: bool,
    /// The wrapper that the user has, such as sccache.
    pub inner: Option<PathBuf>,
    /// The file in which to say that a compiler or a build script was killed.
    pub killed: Option<PathBuf>,
    /// A build script is given ndwasm as its `RUSTC`, since many leave out the wrapper when they probe the compiler.
    pub is_in_build_script: bool,
    pub c: CSettings,
}

impl WrapperSettings {
    pub fn new(purpose: Purpose, toolchain: &Toolchain, sysroot: Option<PathBuf>) -> WrapperSettings {
        WrapperSettings {
            purpose,
            toolchain: toolchain.clone(),
            sysroot,
            unwind: false,
            inner: None,
            killed: None,
            is_in_build_script: false,
            c: CSettings::default(),
        }
    }

    pub fn inherited() -> Option<WrapperSettings> {
        serde_json::from_str(&std::env::var(SETTINGS_VARIABLE).ok()?).ok()
    }

    /// Gives `command` these settings, and this program as the value of `variable`.
    pub fn install(&self, command: &mut Command, variable: &str) -> io::Result<()> {
        command.env(variable, std::env::current_exe()?).env(SETTINGS_VARIABLE, serde_json::to_string(self)?);
        Ok(())
    }

    /// Says that `what` was killed, and returns the wrapper's exit code.
    pub fn report_killed(&self, what: &str, status: ExitStatus) -> io::Result<ExitCode> {
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        let words = format!("{what} was killed while it built `{package}` ({status})");
        match &self.killed {
            Some(file) => std::fs::write(file, words)?,
            None => anstream::eprintln!("error: {words}"),
        }
        Ok(ExitCode::FAILURE)
    }
}
