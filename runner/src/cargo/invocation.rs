//! Runs `cargo test --no-run` on a shadow, and collects what it reports.

use super::shadow::Shadow;
use super::workaround::FailedPackage;
use super::wrapper::WrapperSettings;
use super::{CargoError, Request, TargetId};
use crate::report::Kind;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{BuildScript, Message, Package, PackageId};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first words of Cargo's progress lines, which are shown. Its other lines are held back, since they
/// are about the shadow or about failures that a workaround may yet avoid.
const PROGRESS: &[&str] = &["Blocking", "Compiling", "Downloaded", "Downloading", "Updating"];
/// How many lines of a failed build script's output go into the reason. The first few usually name what
/// is missing, and the reason must fit in a report's note.
const SCRIPT_LINES: usize = 3;

/// What one call of Cargo reported.
#[derive(Default)]
pub struct BuildLog {
    pub succeeded: bool,
    /// Whether any test binary was built with optimisation.
    pub is_optimised: bool,
    /// The test binaries of members. One that did not build is an empty file.
    pub executables: Vec<(TargetId, PathBuf)>,
    /// The features that each of them was built with.
    pub features: BTreeMap<TargetId, Vec<String>>,
    /// The first error of each target of a member.
    pub errors: BTreeMap<TargetId, String>,
    /// The packages that stopped the build.
    pub failed_packages: Vec<FailedPackage>,
    /// The output of each member's build script.
    pub scripts: BTreeMap<String, BuildScript>,
    /// All that Cargo printed besides its progress.
    pub other_output: String,
}

/// The Cargo command for a build. The caller adds `--target`, if it wants one.
pub fn command(
    shadow: &Shadow,
    request: &Request,
    members: &[&Package],
    has_workarounds: bool,
    directory: &Path,
) -> Result<Command, CargoError> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .args(["test", "--no-run", "--message-format=json", "--color=never", "--manifest-path"])
        .arg(shadow.manifest());
    cargo.arg("--target-dir").arg(directory).env("CARGO_BUILD_BUILD_DIR", directory);
    cargo.args(members.iter().flat_map(|member| ["-p".to_owned(), shadow.spec_of(member)]));
    // Without `--tests`, Cargo would also build the examples, only to check that they compile.
    cargo.args(&request.targets).args(request.targets.is_empty().then_some("--tests"));
    // A changed manifest needs a changed lock file. The user's stays as it is either way.
    cargo.args(request.settings.iter().filter_map(|word| match word.as_str() {
        "--locked" if has_workarounds => None,
        "--frozen" if has_workarounds => Some("--offline"),
        word => Some(word),
    }));
    let inner = std::env::var_os("RUSTC_WRAPPER").filter(|it| !it.is_empty()).map(PathBuf::from);
    let settings = WrapperSettings {
        shadow: shadow.base.clone(),
        real: shadow.real.clone(),
        killed: shadow.killed_file(),
        unwind: request.unwind,
        is_for_audit: request.is_for_audit,
        inner,
    };
    settings.install(&mut cargo).map_err(|error| CargoError::Missing("ndwasm", error))?;
    Ok(cargo)
}

pub fn run(mut cargo: Command, shadow: &Shadow) -> Result<BuildLog, CargoError> {
    let missing = |error| CargoError::Missing("cargo", error);
    _ = std::fs::remove_file(shadow.killed_file());
    let mut child =
        cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(missing)?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let mut log = BuildLog::default();
    log.other_output = std::thread::scope(|scope| {
        let other_output = scope.spawn(|| stderr.map(|stderr| relay_progress(stderr, shadow)));
        let messages = stdout.into_iter().flat_map(|stdout| Message::parse_stream(BufReader::new(stdout)));
        messages.flatten().for_each(|message| log.record(message, shadow));
        other_output.join().ok().flatten().unwrap_or_default()
    });
    log.succeeded = child.wait().map_err(missing)?.success();
    // A killed build says nothing about the code, so it must not lead to a workaround.
    if let Some(what) =
        std::fs::read_to_string(shadow.killed_file()).ok().or_else(|| killed_script(&log.other_output))
    {
        return Err(CargoError::Killed(what));
    }
    log.failed_packages.extend(failed_scripts(&log.other_output));
    Ok(log)
}

/// Shows Cargo's progress lines, and returns all its other output.
fn relay_progress(stderr: impl Read, shadow: &Shadow) -> String {
    let mut rest = String::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = shadow.unshadowed(&String::from_utf8_lossy(&line));
        if rest.contains("error")
            || !line.split_whitespace().next().is_some_and(|word| PROGRESS.contains(&word))
        {
            rest += &line;
            rest.push('\n');
        } else if !crate::report::Verbosity::Quiet.is_chosen() {
            _ = writeln!(anstream::stderr(), "{line}");
        }
    }
    rest
}

/// The name in a package id: `URL#name@version`, or `URL/name#version`.
fn name_of(id: &PackageId) -> &str {
    let (url, fragment) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    fragment
        .split_once('@')
        .map_or_else(|| url.split('?').next().and_then(|it| it.rsplit('/').next()).unwrap_or(url), |it| it.0)
}

fn first_error(diagnostic: &Diagnostic, shadow: &Shadow) -> String {
    let code = diagnostic.code.as_ref().map(|code| format!("[{}]", code.code)).unwrap_or_default();
    let span = diagnostic.spans.iter().find(|span| span.is_primary);
    let place = span.map(|it| format!(" at {}:{}:{}", it.file_name, it.line_start, it.column_start));
    // The linker's own error is in a note, after its command line.
    let notes = diagnostic.children.iter().flat_map(|note| note.message.lines());
    let linker = notes
        .filter_map(|line| line.split_once("lld: error: "))
        .map(|(_, error)| format!(": {error}"))
        .next();
    shadow.unshadowed(&format!("error{code}: {}{}", diagnostic.message, place.or(linker).unwrap_or_default()))
}

impl BuildLog {
    fn record(&mut self, message: Message, shadow: &Shadow) {
        match message {
            Message::CompilerArtifact(built) => {
                if let (Some(path), Some(member), true) =
                    (built.executable, shadow.member(&built.package_id), built.profile.test)
                {
                    self.is_optimised |= built.profile.opt_level != "0";
                    let target = TargetId::new(&member.name, &built.target);
                    self.features.insert(target.clone(), built.features);
                    self.executables.push((target, path.into()));
                }
            }
            Message::CompilerMessage(compiled)
                if matches!(compiled.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) =>
            {
                let (name, error) = (name_of(&compiled.package_id), first_error(&compiled.message, shadow));
                let target = TargetId::new(name, &compiled.target);
                let id = Some(compiled.package_id.clone());
                if target.kind == Kind::Lib && self.failed_packages.iter().all(|culprit| culprit.id != id) {
                    self.failed_packages.push(FailedPackage {
                        name: name.to_owned(),
                        id,
                        error: error.clone(),
                    });
                }
                if shadow.member(&compiled.package_id).is_some() {
                    self.errors.entry(target).or_insert(error);
                }
            }
            Message::BuildScriptExecuted(script) => {
                self.scripts.extend(
                    shadow.member(&script.package_id).map(|member| (member.name.to_string(), script)),
                );
            }
            _ => {}
        }
    }

    /// Whether Cargo itself gave up on this package, and not only on its unit tests.
    pub fn was_stopped_by(&self, culprit: &FailedPackage) -> bool {
        [format!("could not compile `{}`", culprit.name), format!("command for `{} ", culprit.name)]
            .iter()
            .any(|words| self.other_output.contains(words))
    }
}

/// Detects that a dependency's build script was killed. Cargo reports that only as text.
fn killed_script(other_output: &str) -> Option<String> {
    let is_killed = |line: &str| {
        line.contains("didn't exit successfully")
            && ["(signal: 9,", "(signal: 15,"].iter().any(|it| line.contains(it))
    };
    other_output.lines().any(is_killed).then(|| "a part of the build was killed".to_owned())
}

fn failed_scripts(other_output: &str) -> Vec<FailedPackage> {
    let failures = other_output.split("failed to run custom build command for `").skip(1);
    let culprit = |failure: &str| {
        let stderr = failure.split_once("--- stderr").map_or("", |(_, rest)| rest);
        let lines =
            stderr.lines().map(str::trim).take_while(|line| !line.starts_with("warning: build failed"));
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !line.starts_with("note:")).take(SCRIPT_LINES).collect();
        let name = failure.split(' ').next().unwrap_or_default().to_owned();
        FailedPackage { name, id: None, error: format!("its build script failed: {}", lines.join(" ")) }
    };
    failures.map(culprit).collect()
}
