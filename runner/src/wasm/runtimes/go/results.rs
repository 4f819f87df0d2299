//! Reads how a Go test or command ended.

use super::hooks::Runtime;
use crate::wasm::guest::Guest;
use crate::wasm::kernel::console::Streams;
use crate::wasm::module::symbols::{CodeAddress, Frame, Place};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::run::result::{Failure, Outcome};

/// The exit code of a panic, and of a fatal error of the runtime.
const FATAL: i32 = 2;
const DEADLOCK: &str = "fatal error: all goroutines are asleep";

/// The last thing that a test logged: the name of its file, its line and its text.
fn last_logged(output: &str) -> Option<(&str, u32, String)> {
    let lines: Vec<_> = output.lines().collect();
    lines.iter().enumerate().rev().find_map(|(index, line)| {
        let (place, first) = line.split_once("    ")?.1.trim_start().split_once(": ")?;
        let (file, number) = place.rsplit_once(':').filter(|(file, _)| file.contains('.'))?;
        let rest = lines[index + 1..].iter().map_while(|line| line.strip_prefix("        "));
        let text = Vec::from_iter([first].into_iter().chain(rest)).join("\n");
        Some((file, number.parse().ok()?, text.trim().to_owned()))
    })
}

fn at(place: Option<&Place>, message: String) -> Failure {
    let location = place.map(|place| format!("{}:{}", place.file, place.line)).unwrap_or_default();
    Failure::Panic { location, message }
}

fn own_place(frames: &[Frame]) -> Option<&Place> {
    frames.iter().find(|frame| frame.own)?.place.as_ref()
}

/// A failure is logged just before it is marked, at the line that is not a helper's.
fn marked(frames: &[Frame], before: &str) -> Failure {
    let logged = last_logged(before).and_then(|(file, line, text)| {
        let mut places = frames.iter().filter_map(|frame| frame.place.as_ref());
        Some((places.find(|place| place.line == line && place.path.ends_with(file))?, text))
    });
    match logged {
        Some((place, text)) => at(Some(place), text),
        None => at(own_place(frames), "it is marked as failed".to_owned()),
    }
}

/// An example that prints something else says so after its verdict.
fn unmarked(stdout: &str) -> Failure {
    let after = stdout.split_once("--- FAIL: ").map_or("", |(_, rest)| rest);
    let said = Vec::from_iter(after.lines().skip(1).take_while(|line| *line != "FAIL")).join("\n");
    Failure::Returned(said.trim().to_owned())
}

/// Takes the time out of each line such as `--- PASS: TestSum (0.01s)`.
fn untimed(stdout: &[u8]) -> Vec<u8> {
    let untimed = |line: &[u8]| match line.windows(2).rposition(|pair| pair == b" (") {
        Some(end) if line.trim_ascii_start().starts_with(b"--- ") && line.ends_with(b"s)\n") => {
            [&line[..end], b"\n"].concat()
        }
        _ => line.to_vec(),
    };
    stdout.split_inclusive(|byte| *byte == b'\n').flat_map(untimed).collect()
}

/// What an exit code stands for, and the stack that goes with it. `test` is `None` for a command.
pub fn refine(
    go: Runtime,
    guest: &Guest,
    test: Option<&str>,
    streams: &mut Streams,
    outcome: Outcome,
) -> (Outcome, Option<Vec<CodeAddress>>) {
    let (stdout, stderr) = (String::from_utf8_lossy(&streams.stdout), streams.stderr_end());
    let said = |verdict: &str| test.is_some_and(|name| stdout.contains(&format!("--- {verdict}: {name} (")));
    let fatal = ["panic: ", "fatal error: "].map(|start| stderr.lines().rfind(|it| it.starts_with(start)));
    let ended = match (outcome, fatal, go.failed) {
        (Outcome::Fail(Failure::Exit(FATAL)), ..) if stderr.contains(DEADLOCK) => {
            (Outcome::Fail(Failure::Deadlock), Some(Vec::new()))
        }
        (Outcome::Fail(Failure::Exit(FATAL)), [Some(line), None], _) => {
            let message = line.trim().split(" [recovered").next().unwrap_or_default().to_owned();
            (Outcome::Fail(at(own_place(&guest.frames(&go.panicked)), message)), Some(go.panicked))
        }
        (Outcome::Fail(Failure::Exit(FATAL)), [_, Some(line)], _) => {
            (Outcome::Fail(Failure::Abort(line.to_owned())), None)
        }
        (Outcome::Fail(Failure::Exit(_)), _, Some((stack, printed))) if said("FAIL") => {
            let before = String::from_utf8_lossy(&streams.stdout[..printed]);
            (Outcome::Fail(marked(&guest.frames(&stack), &before)), Some(stack))
        }
        (Outcome::Fail(Failure::Exit(_)), ..) if said("FAIL") => (Outcome::Fail(unmarked(&stdout)), None),
        (Outcome::Pass, ..) if said("SKIP") => {
            (Outcome::Skipped(last_logged(&stdout).map(|(.., text)| text).unwrap_or_default()), None)
        }
        (Outcome::Pass, ..) if test.is_some() && !said("PASS") => {
            (Outcome::Unsupported(Refusal::NotRun), None)
        }
        (outcome, ..) => (outcome, None),
    };
    if test.is_some() {
        streams.stdout = untimed(&streams.stdout);
    }
    ended
}
