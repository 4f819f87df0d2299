//! Finds the sysroot that the shell and the small tools are built with, when a run first starts one of them.

use super::Workspace;
use super::compiler::Compiler;
use super::sysroot::{self, SysrootError};
use super::toolchain::Toolchain;
use super::wrapper::settings::{Purpose, WrapperSettings};
use crate::wasm::{Companion, HostError, Unavailable};
use std::path::PathBuf;
use std::sync::Arc;

fn companion(build: impl Fn() -> Result<PathBuf, SysrootError> + Send + Sync + 'static) -> Arc<Companion> {
    let locate = move || {
        build().map_err(|error| match error {
            SysrootError::Fatal(error) => Unavailable::Host(HostError(error.to_string())),
            other => Unavailable::Unbuilt(other.to_string()),
        })
    };
    Arc::new(Companion::located(locate))
}

/// For the tests that `compiler` has built. `None` unless those are for the Linux target.
pub fn of_build(compiler: &Compiler, workspace: &Workspace) -> Option<Arc<Companion>> {
    let WrapperSettings { toolchain, sysroot, .. } = compiler.wrapper_settings(Purpose::Check);
    let (sysroot, spare) = (sysroot?, workspace.own_directory());
    Some(companion(move || sysroot::tools::provide(&toolchain, &sysroot, Some(&spare))))
}

/// For a module that is built already. Under `ndwasm test` its sysroot is known. Otherwise any serves, since the tools
/// are a program of their own.
pub fn of_machine(cache: Option<PathBuf>, is_offline: bool) -> Arc<Companion> {
    companion(move || {
        if let Some(WrapperSettings { toolchain, sysroot: Some(sysroot), .. }) = WrapperSettings::inherited()
        {
            return sysroot::tools::provide(&toolchain, &sysroot, None);
        }
        let (build, net) = cargo_config2::Config::load().map(|it| (it.build, it.net)).unwrap_or_default();
        let no_rust = |_| SysrootError::Failed("ndwasm builds it with Rust, and finds no `rustc`".to_owned());
        let no_cache = || SysrootError::Failed("there is no cache directory to build it in".to_owned());
        let (toolchain, cache) =
            (Toolchain::current(build.rustc).map_err(no_rust)?, cache.clone().ok_or_else(no_cache)?);
        super::disk::in_use::hold(&cache);
        let sysroot = sysroot::provide(&toolchain, &[cache], is_offline || net.offline == Some(true))?;
        sysroot::tools::provide(&toolchain, &sysroot.path, None)
    })
}
