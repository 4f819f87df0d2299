//! Chooses the toolchain and the target of a build, and has Cargo use them.

use super::c::settings::CSettings;
use super::disk::{in_use, records};
use super::loss::forecast;
use super::sysroot::{self, Sysroot, SysrootError};
use super::toolchain::{Toolchain, at_once};
use super::wrapper::flags;
use super::wrapper::placeholder::{self, COMPILERS_VARIABLE};
use super::wrapper::settings::{Purpose, WrapperSettings};
use super::{CargoError, Request, Workspace};
use cargo_metadata::cargo_platform::Cfg;
use ndwasm_model::Triple;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The releases of Rust on which the sysroot is known to build, newest first. `.ci/run` tests each.
const KNOWN_RELEASES: [&str; 2] = ["1.96.0", "1.95.0"];

/// A toolchain that is ready to build for one target.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub toolchain: Toolchain,
    pub triple: Triple,
    sysroot: Option<Sysroot>,
    /// Whether WASI's std is rebuilt so that panics unwind.
    pub unwind: bool,
    /// The user's own wrapper for rustc.
    wrapper: Option<PathBuf>,
    c: CSettings,
    /// For the user: why this is not the toolchain or the target that they would expect.
    pub notes: Vec<String>,
}

/// The workspace of a request, and the compiler for it.
pub fn prepare(request: &Request, purpose: Purpose) -> Result<(Workspace, Compiler), CargoError> {
    // An error in the configuration is Cargo's to report.
    let (config, net) = cargo_config2::Config::load().map(|it| (it.build, it.net)).unwrap_or_default();
    let is_offline = request.is_offline() || net.offline == Some(true);
    let (toolchain, workspace) =
        at_once(|| Toolchain::current(config.rustc), || Workspace::find(request.manifest_path.as_deref()));
    let workspace = workspace?;
    workspace.require_members(&request.packages)?;
    let mut compiler = Compiler {
        toolchain: toolchain?,
        triple: request.triple.unwrap_or(Triple::Linux),
        sysroot: None,
        unwind: false,
        wrapper: config.rustc_wrapper.filter(|path| !path.as_os_str().is_empty()),
        c: CSettings { workspace: Some(workspace.root().to_owned()), is_offline },
        notes: Vec::new(),
    };
    let caches = Vec::from_iter(request.cache.iter().cloned().chain([workspace.own_directory()]));
    caches.iter().chain([&workspace.build_directory()]).for_each(|directory| in_use::hold(directory));
    request.cache.iter().for_each(|cache| records::add(cache, &workspace));
    if compiler.triple == Triple::Linux {
        // What the user's own Cargo command selects is not known.
        if purpose != Purpose::Forward {
            forecast::warn(&workspace, &compiler.toolchain, request);
        }
        compiler.find_sysroot(&caches, request.triple.is_some(), is_offline)?;
    }
    if compiler.triple != Triple::Linux {
        compiler.toolchain.require_target(compiler.triple, is_offline)?;
        compiler.unwind = request.unwind;
    }
    if compiler.unwind {
        compiler.toolchain.require_std_source(is_offline)?;
    }
    Ok((workspace, compiler))
}

impl Compiler {
    /// Gets a sysroot from the user's toolchain, or else from a known one. Failing that it turns to WASI, unless the
    /// user asked for Linux.
    fn find_sysroot(
        &mut self,
        caches: &[PathBuf],
        is_required: bool,
        is_offline: bool,
    ) -> Result<(), CargoError> {
        let provide = |toolchain: &Toolchain| match sysroot::provide(toolchain, caches, is_offline) {
            Err(SysrootError::Fatal(error)) => Err(error),
            other => Ok(other),
        };
        let error = match provide(&self.toolchain)? {
            Ok(sysroot) => {
                self.sysroot = Some(sysroot);
                return Ok(());
            }
            Err(error) => error,
        };
        let problem =
            format!("the Linux target's sysroot does not build on Rust {} ({error})", self.toolchain.release);
        let may_help = |release: &&str| match error {
            SysrootError::Rejected(_) => *release != self.toolchain.release,
            SysrootError::Incompatible(_) => true,
            _ => false,
        };
        for release in KNOWN_RELEASES.into_iter().filter(may_help) {
            let Ok(toolchain) = Toolchain::named(release, is_offline) else { continue };
            if let Ok(sysroot) = provide(&toolchain)? {
                (self.toolchain, self.sysroot) = (toolchain, Some(sysroot));
                self.notes.push(format!("{problem}, so the tests were built with Rust {release}"));
                return Ok(());
            }
        }
        if is_required {
            return Err(CargoError::Sysroot(problem));
        }
        self.triple = Triple::WasiThreads;
        self.notes
            .push(format!("{problem}, so the tests were built for {}, where fewer can run", self.triple));
        Ok(())
    }

    /// Where to build. Cargo sees neither the wrapper's flags nor the sysroot, so the name has all that they depend on.
    pub fn directory(&self, workspace: &Workspace, purpose: Purpose) -> PathBuf {
        let std = match &self.sysroot {
            Some(sysroot) => sysroot.name.clone(),
            None => format!("{}-{}", if self.unwind { "unwind" } else { "wasi" }, flags::REVISION),
        };
        workspace.build_directory().join(if purpose == Purpose::Audit { format!("audit-{std}") } else { std })
    }

    pub fn wrapper_settings(&self, purpose: Purpose) -> WrapperSettings {
        let sysroot = self.sysroot.as_ref().map(|sysroot| sysroot.path.clone());
        let plain = WrapperSettings::new(purpose, &self.toolchain, sysroot);
        WrapperSettings { unwind: self.unwind, inner: self.wrapper.clone(), c: self.c.clone(), ..plain }
    }

    /// Cargo, set up to build for the target in `directory`. The caller adds the subcommand.
    pub fn cargo(&self, settings: &WrapperSettings, directory: &Path) -> Result<Command, CargoError> {
        let mut cargo = self.toolchain.cargo();
        cargo.env("CARGO_TARGET_DIR", directory).env("CARGO_BUILD_BUILD_DIR", directory);
        cargo.env("CARGO_BUILD_TARGET", self.triple.name()).env(COMPILERS_VARIABLE, placeholder::compilers());
        // Tests unwind anyway. Under another strategy Cargo would build each library a second time, for the programs.
        cargo.envs([("CARGO_PROFILE_DEV_PANIC", "unwind"), ("CARGO_PROFILE_RELEASE_PANIC", "unwind")]);
        if self.unwind {
            cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_unwind,test");
        }
        settings
            .install(&mut cargo, "RUSTC_WRAPPER")
            .map_err(|error| CargoError::Missing("ndwasm", error))?;
        Ok(cargo)
    }

    /// The `cfg` options of a test build for the host, and those of one for the target.
    pub fn options(&self) -> Result<[Vec<Cfg>; 2], CargoError> {
        let by_name = || vec![format!("--target={}", self.triple)];
        let args = self.sysroot.as_ref().map_or_else(by_name, |sysroot| flags::linux(&sysroot.path));
        let (host, guest) = at_once(|| self.toolchain.options(&[]), || self.toolchain.options(&args));
        Ok([host?, guest?].map(|all| all.lines().filter_map(|line| line.parse().ok()).collect()))
    }
}
