//! A Rust toolchain: where its programs are, and how to add what it lacks.

use super::CargoError;
use ndwasm_model::Triple;
use serde::{Deserialize, Serialize};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    cargo: PathBuf,
    /// Its own sysroot.
    root: PathBuf,
    /// Such as `1.95.0`.
    pub release: String,
    pub commit: String,
    /// All that `rustc -vV` says, which tells one compiler from another.
    pub version: String,
    /// Its name in rustup, if it is not the one that the user chose.
    name: Option<String>,
}

fn output_of(command: &mut Command, program: &'static str) -> Result<String, CargoError> {
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| CargoError::Missing(program, error))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        return Err(CargoError::Missing(program, std::io::Error::other(said)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn has_files(directory: &Path) -> bool {
    directory.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// Tells the user that `what` is missing, and has rustup install it.
fn install(what: String, args: &[&str], is_offline: bool) -> Result<(), CargoError> {
    let line = args.join(" ");
    if is_offline {
        return Err(CargoError::Offline(what, line));
    }
    anstream::eprintln!("note: {what} is missing; adding it with `rustup {line}`");
    let status = Command::new("rustup").args(args).stdin(Stdio::null()).stdout(std::io::stderr()).status();
    if status.is_ok_and(|status| status.success()) { Ok(()) } else { Err(CargoError::Toolchain(what, line)) }
}

impl Toolchain {
    /// The one that Cargo uses in the current directory. `rustc` is what its configuration names.
    pub fn current(rustc: Option<PathBuf>) -> Result<Toolchain, CargoError> {
        let variable = |name, default: &str| std::env::var_os(name).map_or(default.into(), PathBuf::from);
        let rustc = rustc.unwrap_or_else(|| variable("RUSTC", "rustc"));
        let ask = |question: &str| output_of(Command::new(&rustc).arg(question), "rustc");
        // Each call takes some tens of milliseconds, which a warm `check` would notice.
        let (version, root) = at_once(|| ask("-vV"), || ask("--print=sysroot"));
        let (version, root) = (version?, root?.into());
        let field =
            |name| version.lines().find_map(|it| it.strip_prefix(name)).unwrap_or("unknown").to_owned();
        Ok(Toolchain {
            release: field("release: "),
            commit: field("commit-hash: "),
            rustdoc: variable("RUSTDOC", "rustdoc"),
            cargo: variable("CARGO", "cargo"),
            name: None,
            rustc,
            root,
            version,
        })
    }

    /// The toolchain of this name in rustup, which installs it if need be.
    pub fn named(name: &str, is_offline: bool) -> Result<Toolchain, CargoError> {
        let find = || {
            let mut rustup = Command::new("rustup");
            output_of(
                rustup.args(["which", "--toolchain", name, "rustc"]).env("RUSTUP_AUTO_INSTALL", "0"),
                "rustup",
            )
        };
        let rustc = find().or_else(|_| {
            let args = [
                "toolchain",
                "install",
                name,
                "--profile=minimal",
                "--component=rust-src",
                "--no-self-update",
            ];
            install(format!("Rust {name}"), &args, is_offline).and_then(|()| find())
        })?;
        Ok(Toolchain { name: Some(name.to_owned()), ..Toolchain::current(Some(rustc.into()))?.pinned() })
    }

    /// The same toolchain in any directory. rustup's proxies would choose one by the directory.
    pub fn pinned(&self) -> Toolchain {
        let own = |name: &str, otherwise: &PathBuf| {
            let path = self.root.join("bin").join(format!("{name}{EXE_SUFFIX}"));
            if path.is_file() { path } else { otherwise.clone() }
        };
        Toolchain {
            rustc: own("rustc", &self.rustc),
            rustdoc: own("rustdoc", &self.rustdoc),
            cargo: own("cargo", &self.cargo),
            ..self.clone()
        }
    }

    pub fn cargo(&self) -> Command {
        let mut cargo = Command::new(&self.cargo);
        if let Some(name) = &self.name {
            cargo.env("RUSTUP_TOOLCHAIN", name).env("RUSTC", &self.rustc).env("RUSTDOC", &self.rustdoc);
        }
        cargo
    }

    /// Whether this crate may use unstable features natively.
    pub fn allows_unstable(&self, crate_name: &str) -> bool {
        match std::env::var("RUSTC_BOOTSTRAP").unwrap_or_default().as_str() {
            "1" => true,
            "-1" => false,
            names => {
                ["-nightly", "-dev"].iter().any(|channel| self.release.ends_with(channel))
                    || (!names.is_empty() && names.split(',').any(|name| name == crate_name))
            }
        }
    }

    /// The `cfg` options of a test build with these further arguments, one a line.
    pub fn options(&self, args: &[String]) -> Result<String, CargoError> {
        let mut rustc = Command::new(&self.rustc);
        output_of(rustc.args(["--print=cfg", "--test"]).args(args).env("RUSTC_BOOTSTRAP", "1"), "rustc")
    }

    pub fn std_source(&self) -> PathBuf {
        self.root.join("lib/rustlib/src/rust/library")
    }

    /// The triple of the machine that it runs on.
    pub fn host(&self) -> &str {
        self.version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default()
    }

    /// The major release of its LLVM.
    pub fn llvm_release(&self) -> Option<u32> {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix("LLVM version: "))?
            .split('.')
            .next()?
            .parse()
            .ok()
    }

    /// Its linker for WebAssembly. A distribution's Rust may have that on `PATH` instead.
    pub fn linker(&self) -> PathBuf {
        let name = format!("rust-lld{EXE_SUFFIX}");
        let own = self.root.join("lib/rustlib").join(self.host()).join("bin").join(&name);
        if own.is_file() { own } else { name.into() }
    }

    /// Where the host's std is, as a shared library too.
    pub fn host_libraries(&self) -> PathBuf {
        self.root.join("lib/rustlib").join(self.host()).join("lib")
    }

    fn require(
        &self,
        what: String,
        directory: &Path,
        args: [&str; 3],
        is_offline: bool,
    ) -> Result<(), CargoError> {
        let chosen = self.name.iter().flat_map(|name| ["--toolchain", name]);
        let args = Vec::from_iter(args.into_iter().chain(chosen));
        if !has_files(directory) {
            install(what.clone(), &args, is_offline)?;
        }
        // rustup adds it to a toolchain of its own, which this one may not be.
        if has_files(directory) { Ok(()) } else { Err(CargoError::Toolchain(what, args.join(" "))) }
    }

    /// For a target that Rust ships.
    pub fn require_target(&self, triple: Triple, is_offline: bool) -> Result<(), CargoError> {
        let libraries = self.root.join("lib/rustlib").join(triple.name()).join("lib");
        self.require(
            format!("the Rust target {triple}"),
            &libraries,
            ["target", "add", triple.name()],
            is_offline,
        )
    }

    pub fn require_std_source(&self, is_offline: bool) -> Result<(), CargoError> {
        let args = ["component", "add", "rust-src"];
        self.require("the source of std".to_owned(), &self.std_source(), args, is_offline)
    }
}

/// Runs two functions at once.
pub fn at_once<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (one, other) = (scope.spawn(one), other());
        (one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), other)
    })
}
