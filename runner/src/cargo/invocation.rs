//! One call of `cargo test --no-run` on a shadow, and what it said.

use super::shadow::Shadow;
use super::workaround::Culprit;
use super::wrapper::WrapperSettings;
use super::{CargoError, Request, TargetId};
use crate::report::Kind;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{BuildScript, Message, Package, PackageId};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The lines of Cargo's that show progress. The rest are about the shadow, or about failures that we
/// may yet work round.
const PROGRESS: &[&str] = &["Blocking", "Compiling", "Downloaded", "Downloading", "Updating"];
/// Lines of a build script's error that are worth repeating.
const SCRIPT_LINES: usize = 3;

/// What came of a call.
#[derive(Default)]
pub struct Transcript {
    pub succeeded: bool,
    /// Whether any test binary is.
    pub is_optimised: bool,
    /// The test binaries of members. One that did not build is an empty file.
    pub executables: Vec<(TargetId, PathBuf)>,
    /// The features that each of them was built with.
    pub features: BTreeMap<TargetId, Vec<String>>,
    /// The first error of each target of a member.
    pub errors: BTreeMap<TargetId, String>,
    /// The packages that stopped the build.
    pub culprits: Vec<Culprit>,
    /// What each member's build script gave.
    pub scripts: BTreeMap<String, BuildScript>,
    /// All that Cargo printed besides its progress.
    pub complaints: String,
}

/// The command, for the caller to add a target to.
pub fn command(
    shadow: &Shadow,
    request: &Request,
    members: &[&Package],
    is_changed: bool,
    directory: &Path,
) -> Result<Command, CargoError> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo
        .args(["test", "--no-run", "--message-format=json", "--color=never", "--manifest-path"])
        .arg(shadow.manifest());
    cargo.arg("--target-dir").arg(directory).env("CARGO_BUILD_BUILD_DIR", directory);
    cargo.args(members.iter().flat_map(|member| ["-p".to_owned(), shadow.spec_of(member)]));
    // Examples are built only to see that they compile, which is not our question.
    cargo.args(&request.targets).args(request.targets.is_empty().then_some("--tests"));
    // A changed manifest needs a changed lock file. The user's stays as it is either way.
    cargo.args(request.settings.iter().filter_map(|word| match word.as_str() {
        "--locked" if is_changed => None,
        "--frozen" if is_changed => Some("--offline"),
        word => Some(word),
    }));
    let inner = std::env::var_os("RUSTC_WRAPPER").filter(|it| !it.is_empty()).map(PathBuf::from);
    let orders = WrapperSettings {
        shadow: shadow.base.clone(),
        real: shadow.real.clone(),
        killed: shadow.killed_file(),
        unwind: request.unwind,
        is_for_audit: request.is_for_audit,
        inner,
    };
    orders.give(&mut cargo).map_err(|error| CargoError::Missing("ndwasm", error))?;
    Ok(cargo)
}

pub fn run(mut cargo: Command, shadow: &Shadow) -> Result<Transcript, CargoError> {
    let missing = |error| CargoError::Missing("cargo", error);
    _ = std::fs::remove_file(shadow.killed_file());
    let mut child =
        cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(missing)?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let mut transcript = Transcript::default();
    transcript.complaints = std::thread::scope(|scope| {
        let complaints = scope.spawn(|| stderr.map(|stderr| relay(stderr, shadow)));
        let messages = stdout.into_iter().flat_map(|stdout| Message::parse_stream(BufReader::new(stdout)));
        messages.flatten().for_each(|message| transcript.note(message, shadow));
        complaints.join().ok().flatten().unwrap_or_default()
    });
    transcript.succeeded = child.wait().map_err(missing)?.success();
    // What a killed build has left says nothing about the code, so it must lead to no workaround.
    if let Some(what) =
        std::fs::read_to_string(shadow.killed_file()).ok().or_else(|| killed_script(&transcript.complaints))
    {
        return Err(CargoError::Killed(what));
    }
    transcript.culprits.extend(failed_scripts(&transcript.complaints));
    Ok(transcript)
}

/// Shows Cargo's progress, and gives the rest.
fn relay(stderr: impl Read, shadow: &Shadow) -> String {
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
    // A linker's own words are in a note, after its command line.
    let notes = diagnostic.children.iter().flat_map(|note| note.message.lines());
    let linker = notes
        .filter_map(|line| line.split_once("lld: error: "))
        .map(|(_, error)| format!(": {error}"))
        .next();
    shadow.unshadowed(&format!("error{code}: {}{}", diagnostic.message, place.or(linker).unwrap_or_default()))
}

impl Transcript {
    fn note(&mut self, message: Message, shadow: &Shadow) {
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
            Message::CompilerMessage(said)
                if matches!(said.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) =>
            {
                let (name, error) = (name_of(&said.package_id), first_error(&said.message, shadow));
                let target = TargetId::new(name, &said.target);
                let id = Some(said.package_id.clone());
                if target.kind == Kind::Lib && self.culprits.iter().all(|culprit| culprit.id != id) {
                    self.culprits.push(Culprit { name: name.to_owned(), id, error: error.clone() });
                }
                if shadow.member(&said.package_id).is_some() {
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
    pub fn was_stopped_by(&self, culprit: &Culprit) -> bool {
        [format!("could not compile `{}`", culprit.name), format!("command for `{} ", culprit.name)]
            .iter()
            .any(|words| self.complaints.contains(words))
    }
}

/// Cargo says only in words how a dependency's build script ended.
fn killed_script(complaints: &str) -> Option<String> {
    let is_killed = |line: &str| {
        line.contains("didn't exit successfully")
            && ["(signal: 9,", "(signal: 15,"].iter().any(|it| line.contains(it))
    };
    complaints.lines().any(is_killed).then(|| "a part of the build was killed".to_owned())
}

fn failed_scripts(complaints: &str) -> Vec<Culprit> {
    let failures = complaints.split("failed to run custom build command for `").skip(1);
    let culprit = |failure: &str| {
        let said = failure.split_once("--- stderr").map_or("", |(_, said)| said);
        let lines = said.lines().map(str::trim).take_while(|line| !line.starts_with("warning: build failed"));
        let lines: Vec<_> =
            lines.filter(|line| !line.is_empty() && !line.starts_with("note:")).take(SCRIPT_LINES).collect();
        let name = failure.split(' ').next().unwrap_or_default().to_owned();
        Culprit { name, id: None, error: format!("its build script failed: {}", lines.join(" ")) }
    };
    failures.map(culprit).collect()
}
