//! Builds and runs the same tests for the host, to tell a broken test from one that fails only on
//! WebAssembly.

use super::toolchain::Toolchain;
use super::workspace::{Workspace, directory_of};
use super::wrapper::placeholder::summary;
use super::{CargoError, Request, TargetId, invocation, manifest};
use crate::platform;
use crate::wasm::{LibtestArgs, Package};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One test binary for the host.
pub struct Binary {
    path: PathBuf,
    environment: Package,
    /// Whether it has libtest's command line. With `harness = false` the whole binary is one test.
    uses_libtest: bool,
}

/// Builds the selected tests for the host, in a directory of their own.
pub fn build(workspace: &Workspace, request: &Request) -> Result<BTreeMap<TargetId, Binary>, CargoError> {
    let (toolchain, directory) = (Toolchain::current(None)?, workspace.build_directory().join("host"));
    let mut cargo = toolchain.cargo();
    cargo.args(request.cargo_words()).args(["--target", toolchain.host()]);
    cargo.env("CARGO_TARGET_DIR", &directory).env("CARGO_BUILD_BUILD_DIR", &directory);
    let log = invocation::run(cargo, None)?;
    if !log.succeeded {
        let error = log.errors.first().map_or_else(|| log.cargo_error(), summary);
        return Err(CargoError::Cargo(format!("natively, {error}")));
    }
    let binary = |built: &cargo_metadata::Artifact| {
        let (path, member) = (PathBuf::from(built.executable.as_ref()?), workspace.member_of(built)?);
        let target = TargetId::new(&member.name, &built.target);
        let mut environment =
            workspace.environment_of_built(member, built, &path, &log, &directory.join(toolchain.host()));
        environment.variables.remove("CARGO");
        // The tests of a procedural macro load std as a shared library.
        let inherited = std::env::var_os(platform::LIBRARY_PATH).unwrap_or_default();
        let libraries = [path.with_file_name(""), toolchain.host_libraries()].into_iter();
        let libraries = libraries.chain(std::env::split_paths(&inherited).filter(|it| it.is_absolute()));
        let libraries = std::env::join_paths(libraries).ok()?.into_string().ok()?;
        environment.variables.insert(platform::LIBRARY_PATH.to_owned(), libraries);
        let text = std::fs::read_to_string(directory_of(member).join("Cargo.toml")).ok()?;
        let uses_libtest = uses_libtest(&manifest::parse(&text).ok()?, &target);
        Some((target, Binary { path, environment, uses_libtest }))
    };
    Ok(log.artifacts.iter().filter(|it| it.profile.test).filter_map(binary).collect())
}

fn uses_libtest(manifest: &toml::Table, target: &TargetId) -> bool {
    let entry = manifest.get(&target.kind.to_string()).and_then(|section| match section.as_array() {
        Some(entries) => {
            entries.iter().find(|it| it.get("name").and_then(toml::Value::as_str) == Some(&target.name))
        }
        None => Some(section),
    });
    entry.and_then(|entry| entry.get("harness")?.as_bool()).unwrap_or(true)
}

impl Binary {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.environment.directory).envs(&self.environment.variables);
        command.stdin(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The names of the tests that `args` select, each with whether it is ignored.
    pub fn tests(&self, args: &[String]) -> Vec<(String, bool)> {
        let list = |args: &[String]| {
            let output =
                self.command().arg("--list").args(args).output().map(|it| it.stdout).unwrap_or_default();
            let names = String::from_utf8_lossy(&output)
                .lines()
                .filter_map(|it| Some(it.strip_suffix(": test")?.to_owned()))
                .collect();
            Vec::into_iter(names)
        };
        if !self.uses_libtest {
            return vec![("main".to_owned(), false)];
        }
        let ignored: Vec<_> = list(&["--ignored".to_owned()]).collect();
        list(&LibtestArgs::of(args).selecting()).map(|name| (name.clone(), ignored.contains(&name))).collect()
    }

    /// Runs one test, outside any sandbox. A test that outlasts `timeout` has not passed. Nor has one
    /// that this build lacks or skips, although libtest then exits with 0.
    pub fn passes(&self, test: &str, variables: &BTreeMap<String, String>, timeout: Duration) -> bool {
        let mut command = self.command();
        command
            .args(self.uses_libtest.then_some(["--exact", "--include-ignored", test]).into_iter().flatten());
        let Ok(log) = tempfile::NamedTempFile::new() else { return false };
        let spawned = log.reopen().and_then(|file| command.envs(variables).stdout(file).spawn());
        let Ok(mut child) = spawned else { return false };
        let has_run = || {
            let output = std::fs::read(log.path()).unwrap_or_default();
            let output = String::from_utf8_lossy(&output);
            !self.uses_libtest
                || output
                    .lines()
                    .rfind(|line| line.starts_with("test result: "))
                    .is_some_and(|line| line.contains(" 1 passed;"))
        };
        let start = Instant::now();
        while start.elapsed() < timeout {
            match child.try_wait() {
                Ok(None) => std::thread::sleep(Duration::from_millis(2)),
                ended => {
                    return ended.is_ok_and(|status| status.is_some_and(|status| status.success()))
                        && has_run();
                }
            }
        }
        _ = child.kill().and_then(|()| child.wait());
        false
    }
}
