//! The sysroot's lower layer, which Cargo builds: std, and the crates that the guest's libc uses.

use super::error::SysrootError;
use super::sources::{self, Sources};
use super::store::{Draft, link_into};
use crate::cargo::invocation;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::wrapper::flags::{libraries_of, target_of};
use crate::cargo::wrapper::patches::SYSCALL;
use crate::cargo::wrapper::placeholder::summary;
use crate::cargo::wrapper::settings::{Purpose, WrapperSettings};
use cargo_metadata::diagnostic::Diagnostic;
use ndwasm_model::Triple;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The layer's directory for the crates of the libc. They stay out of the sysroot, where a user's crate could find them.
pub const FOR_LIBC: &str = "for-libc";

/// The starts of the names of the variables by which a user changes what Cargo builds.
const BUILD_VARIABLES: [&str; 6] =
    ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_RESOLVER_", "CARGO_TARGET_", "CARGO_UNSTABLE_", "__CARGO_"];
/// These win over Cargo's configuration in the user's home, which is read for the sake of its registry and proxy.
const PROFILE: [&str; 4] = ["lto=false", "panic='unwind'", "codegen-units=1", "incremental=false"];
const BUILD_STD: [&str; 2] =
    ["-Zbuild-std=std,panic_unwind,test", "-Zbuild-std-features=panic-unwind,compiler-builtins-mem"];

/// Gives a sysroot what the wrapper needs to compile anything.
pub fn describe_target(sources: &Sources, sysroot: &Path) -> io::Result<()> {
    sources::write(&sysroot.join(SYSCALL), sources.file("build/syscall.rs")?)?;
    sources::write(&target_of(sysroot), sources.target()?)
}

/// What a compiler's first error means. One that is at no place in the source may be a passing one, such as a full disk.
pub fn error_of(diagnostic: &Diagnostic) -> SysrootError {
    let words = summary(diagnostic);
    if diagnostic.spans.is_empty() {
        SysrootError::Incompatible(words)
    } else {
        SysrootError::Rejected(words)
    }
}

pub fn build(
    toolchain: &Toolchain,
    sources: &Sources,
    draft: Draft,
    is_offline: bool,
) -> Result<(), SysrootError> {
    let package = draft.work.join("package");
    sources::write(&package.join("Cargo.toml"), sources.file("build/libraries.toml")?)?;
    sources::write(&package.join("Cargo.lock"), sources.file("build/libraries.lock")?)?;
    sources::write(&package.join("lib.rs"), b"#![no_std]")?;
    describe_target(sources, draft.output)?;
    let settings = WrapperSettings {
        killed: Some(draft.output.join("killed")),
        ..WrapperSettings::new(Purpose::Sysroot, toolchain, Some(draft.output.to_owned()))
    };
    let steps: [(&[&str], _); 2] =
        [(&BUILD_STD, libraries_of(draft.output)), (&["--features=for-libc"], draft.output.join(FOR_LIBC))];
    for (args, directory) in steps {
        let mut cargo = isolated_cargo(&settings, &package)?;
        cargo.args(args).args(is_offline.then_some("--offline"));
        crates_of(cargo, &settings)?.iter().try_for_each(|file| link_into(file, &directory))?;
    }
    Ok(())
}

/// `cargo build` of `package`, which nothing of the user's workspace, flags or wrappers reaches.
fn isolated_cargo(settings: &WrapperSettings, package: &Path) -> io::Result<Command> {
    let mut cargo = settings.toolchain.cargo();
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name != "CARGO_BUILD_JOBS" && BUILD_VARIABLES.iter().any(|start| name.starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    // Cargo reads the configuration of every directory above its own, and the cache may lie in a workspace.
    cargo.current_dir(package.ancestors().last().unwrap_or(package));
    cargo.envs([("CARGO_ENCODED_RUSTFLAGS", ""), ("RUSTC_WORKSPACE_WRAPPER", ""), ("RUSTC_BOOTSTRAP", "1")]);
    cargo.env("RUSTC", &settings.toolchain.rustc).env("CARGO_INCREMENTAL", "0");
    cargo.envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, package.join("target"))));
    settings.install(&mut cargo, "RUSTC_WRAPPER")?;
    cargo.args(["build", "--release", "--target", Triple::Linux.name()]);
    cargo.arg("--manifest-path").arg(package.join("Cargo.toml"));
    cargo.args(PROFILE.map(|setting| format!("--config=profile.release.{setting}")));
    Ok(cargo)
}

/// Runs `cargo`, and returns the files of the package's dependencies.
fn crates_of(cargo: Command, settings: &WrapperSettings) -> Result<Vec<PathBuf>, SysrootError> {
    let log = invocation::run(cargo, settings.killed.as_deref())?;
    if !log.succeeded {
        let of_cargo =
            || SysrootError::Failed(log.cargo_error().split_whitespace().collect::<Vec<_>>().join(" "));
        return Err(log.errors.first().map_or_else(of_cargo, error_of));
    }
    let files =
        log.artifacts.into_iter().filter(|it| it.target.name != "libraries").flat_map(|it| it.filenames);
    let files = files.filter(|file| file.components().any(|part| part.as_str() == Triple::Linux.name()));
    Ok(files.filter(|file| matches!(file.extension(), Some("rlib" | "rmeta"))).map(PathBuf::from).collect())
}
