//! Runs Cargo, shows its progress, and collects what it reports.

use super::CargoError;
use super::loss::notices::News;
use crate::cargo::wrapper::placeholder::is_error;
use crate::report::{Verbosity, text};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, BuildScript, Message};
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// The first words of Cargo's progress lines, which are shown. Its other lines are held back, since they are warnings
/// that a native build gives too, or are about errors that the report gives.
const PROGRESS: &[&str] = &["Blocking", "Compiling", "Downloaded", "Downloading", "Updating"];

/// What one call of Cargo reported.
#[derive(Default)]
pub struct BuildLog {
    pub succeeded: bool,
    /// Every crate of the build, whether or not it had to be compiled.
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// The compiler's errors.
    pub errors: Vec<Diagnostic>,
    /// The lines among its messages that are not its own, as those of the wrapper are.
    pub other_messages: Vec<String>,
    /// All that Cargo printed besides its progress.
    other_output: String,
}

/// Runs `cargo`. `killed` is the file in which its wrapper says that a compiler was killed.
pub fn run(mut cargo: Command, killed: Option<&Path>) -> Result<BuildLog, CargoError> {
    let missing = |error| CargoError::Missing("cargo", error);
    cargo.args(["--message-format=json", "--color=never"]).stdin(Stdio::null());
    let mut news = News::from_now();
    let mut child = cargo.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(missing)?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let mut log = BuildLog::default();
    log.other_output = std::thread::scope(|scope| {
        let other_output = scope.spawn(|| stderr.map(relay_progress));
        let messages = stdout.into_iter().flat_map(|stdout| Message::parse_stream(BufReader::new(stdout)));
        for message in messages.flatten() {
            news.of(&message).iter().for_each(|note| warn(note));
            log.record(message);
        }
        other_output.join().ok().flatten().unwrap_or_default()
    });
    let status = child.wait().map_err(missing)?;
    log.succeeded = status.success();
    match killed.and_then(|file| std::fs::read_to_string(file).ok()) {
        Some(what) => Err(CargoError::Killed(what)),
        None if crate::platform::was_killed(status) => Err(CargoError::Killed("Cargo was killed".to_owned())),
        None => Ok(log),
    }
}

/// Shows a line of progress, unless the user asked for quiet.
pub fn show_progress(line: &str) {
    if !Verbosity::Quiet.is_chosen() {
        _ = writeln!(anstream::stderr(), "{line}");
    }
}

/// Shows a warning among the progress, once in a call.
pub fn warn(words: &str) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if !SHOWN.lock().unwrap_or_else(PoisonError::into_inner).insert(words.to_owned()) {
        return;
    }
    let yellow = anstyle::AnsiColor::Yellow.on_default().bold();
    show_progress(&format!("{yellow}warning{yellow:#}: {}", text::inline(words)));
}

/// Shows Cargo's progress lines, and returns all its other output.
fn relay_progress(stderr: impl Read) -> String {
    let (mut rest, mut has_failed) = (String::new(), false);
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        has_failed |= line.starts_with("error");
        if has_failed || !line.split_whitespace().next().is_some_and(|word| PROGRESS.contains(&word)) {
            rest += &line;
            rest.push('\n');
        } else {
            show_progress(&line);
        }
    }
    rest
}

impl BuildLog {
    fn record(&mut self, message: Message) {
        match message {
            Message::CompilerArtifact(artifact) => self.artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::CompilerMessage(compiled) if is_error(&compiled.message) => {
                self.errors.push(compiled.message);
            }
            Message::TextLine(line) => self.other_messages.push(line),
            _ => {}
        }
    }

    /// Why Cargo failed, in its own words.
    pub fn cargo_error(&self) -> String {
        let all = self.other_output.trim();
        all.find("error: ").map_or(all, |start| &all[start + "error: ".len()..]).to_owned()
    }
}
