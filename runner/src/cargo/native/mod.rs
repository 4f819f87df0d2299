//! Builds and runs the same tests for the host, to tell a broken test from one that fails only on
//! WebAssembly.

pub mod listed;

use super::doctests::native::{self as doctests, NativeLibrary};
use super::toolchain::Toolchain;
use super::workspace::{Workspace, directory_of};
use super::wrapper::placeholder::summary;
use super::{CargoError, Request, TargetId, invocation, manifest};
use crate::platform;
use crate::wasm::{self, Entry, HostError, LibtestArgs, Listing, ListingSetup, Package, Test};
use listed::NativeTest;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The tests of one Cargo target, built for the host.
pub struct NativeTarget(Harness);

/// What runs them.
enum Harness {
    Libtest(Binary),
    Mimic(Binary),
    /// With any other `harness = false`, the whole binary is one test.
    Own(Binary),
    Rustdoc(NativeLibrary),
}

/// One test binary for the host.
struct Binary {
    path: PathBuf,
    environment: Package,
}

/// Builds the selected tests for the host, in a directory of their own. `with_trials` are the targets that have proved in
/// the sandbox to be on libtest-mimic. No other `harness = false` program is asked for a list.
pub fn build(
    workspace: &Workspace,
    request: &Request,
    with_trials: &BTreeSet<&TargetId>,
) -> Result<BTreeMap<TargetId, NativeTarget>, CargoError> {
    let (toolchain, directory) = (Toolchain::current(None)?, workspace.build_directory().join("host"));
    if request.is_for_doctests() {
        let libraries = doctests::list(workspace, request, toolchain, directory)?.into_iter();
        return Ok(libraries.map(|(target, it)| (target, NativeTarget(Harness::Rustdoc(it)))).collect());
    }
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
        let harness = match uses_libtest(&manifest::parse(&text).ok()?, &target) {
            true => Harness::Libtest,
            false if with_trials.contains(&target) => Harness::Mimic,
            false => Harness::Own,
        };
        Some((target, NativeTarget(harness(Binary { path, environment }))))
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

    fn listed_by_libtest(&self, args: &[String]) -> Vec<String> {
        let output = self.command().arg("--list").args(args).output().map(|it| it.stdout).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        output.lines().filter_map(|it| Some(it.strip_suffix(": test")?.to_owned())).collect()
    }
}

impl Listing for Binary {
    fn output(&self, args: Vec<String>, _: ListingSetup) -> Result<Result<String, String>, HostError> {
        let output = self.command().args(args.iter().skip(1)).output().ok().filter(|it| it.status.success());
        Ok(output.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).ok_or_else(String::new))
    }
}

impl NativeTarget {
    pub fn is_one_test(&self) -> bool {
        matches!(self.0, Harness::Own(_))
    }

    /// The tests that `args` select.
    pub fn tests(&self, args: &[String]) -> Vec<NativeTest> {
        let given = LibtestArgs::of(args);
        match &self.0 {
            Harness::Libtest(binary) => {
                let ignored = binary.listed_by_libtest(&["--ignored".to_owned()]);
                let names = binary.listed_by_libtest(&given.selecting()).into_iter();
                names.map(|name| NativeTest { is_ignored: ignored.contains(&name), name }).collect()
            }
            Harness::Mimic(binary) => {
                let trials = wasm::trials(binary, args).ok().flatten().unwrap_or_default();
                trials
                    .into_iter()
                    .map(|test| NativeTest { name: test.name, is_ignored: test.ignored.is_some() })
                    .collect()
            }
            Harness::Own(_) => vec![NativeTest { name: "main".to_owned(), is_ignored: false }],
            Harness::Rustdoc(library) => {
                let is_selected = |NativeTest { name, is_ignored }: &&NativeTest| {
                    given.matches(name) && (*is_ignored || !given.has(&["--ignored"]))
                };
                library.tests.iter().filter(is_selected).cloned().collect()
            }
        }
    }

    /// Runs one test, outside any sandbox. A test that outlasts `timeout` has not passed. Nor has one
    /// that this build lacks or skips, although libtest then exits with 0.
    pub fn passes(&self, test: &Test, variables: &BTreeMap<String, String>, timeout: Duration) -> bool {
        let run = |command: &mut Command, timeout| output_of_success(command.envs(variables), timeout);
        let has_passed = |output: String| {
            let closing = output.lines().rfind(|line| line.starts_with("test result: "));
            closing.is_some_and(|line| !line.contains(" 0 passed;"))
        };
        match (&self.0, &test.entry) {
            (Harness::Libtest(binary), _) => {
                run(binary.command().args(["--exact", "--include-ignored", &test.name]), timeout)
                    .is_some_and(has_passed)
            }
            (Harness::Mimic(binary), Entry::Trial(args)) => {
                run(binary.command().args(args), timeout).is_some_and(has_passed)
            }
            (Harness::Mimic(_), _) => false,
            (Harness::Own(binary), _) => run(&mut binary.command(), timeout).is_some(),
            (Harness::Rustdoc(library), _) => {
                let timeout = timeout.saturating_add(library.doctests.time_to_build);
                let output =
                    library.doctests.command(&test.name).and_then(|mut cargo| run(&mut cargo, timeout));
                output.is_some_and(|output| doctests::has_passed(&output, &test.name))
            }
        }
    }
}

/// What `command` prints, if it succeeds in time.
fn output_of_success(command: &mut Command, timeout: Duration) -> Option<String> {
    let log = tempfile::NamedTempFile::new().ok()?;
    let mut child = command.stdout(log.reopen().ok()?).spawn().ok()?;
    let start = Instant::now();
    while start.elapsed() < timeout {
        match child.try_wait() {
            Ok(None) => std::thread::sleep(Duration::from_millis(2)),
            ended => {
                ended.ok()?.filter(|status| status.success())?;
                return Some(String::from_utf8_lossy(&std::fs::read(log.path()).ok()?).into_owned());
            }
        }
    }
    _ = child.kill().and_then(|()| child.wait());
    None
}
