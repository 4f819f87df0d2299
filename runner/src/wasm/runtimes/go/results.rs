//! Reads how a Go test or command ended.

use super::state::{GoState, MarkedFailure};
use crate::wasm::module::source::symbols::{Frame, Place};
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtime::{Ending, Halt};
use crate::wasm::test::Entry;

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

/// The failure of a test that was marked as failed at `frames`. Go logs the message just before that, with the line of
/// the first caller that is no helper.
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

/// The failure of an example, which is never marked. Go prints its wrong output after the line with its verdict.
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

/// Says what the exit code of a test or a command stands for, and gives the stack that goes with that.
pub fn explain(ending: &mut Ending) {
    let state = std::mem::take(ending.locals.entry::<GoState>());
    let test = matches!(ending.test.entry, Entry::Pattern(_)).then_some(ending.test.name.as_str());
    let (stdout, stderr) = (String::from_utf8_lossy(&ending.console.stdout), ending.console.stderr_end());
    let said = |verdict: &str| test.is_some_and(|name| stdout.contains(&format!("--- {verdict}: {name} (")));
    let fatal = ["panic: ", "fatal error: "].map(|start| stderr.lines().rfind(|it| it.starts_with(start)));
    match (ending.halt, fatal, state.first_failure) {
        (Halt::Exit(FATAL), ..) if stderr.contains(DEADLOCK) => {
            (ending.outcome, ending.stack) = (Outcome::Fail(Failure::Deadlock), Vec::new());
        }
        (Halt::Exit(FATAL), [Some(line), None], _) => {
            let message = line.trim().split(" [recovered").next().unwrap_or_default().to_owned();
            let frames = ending.symbols.frames(&state.panicked);
            (ending.outcome, ending.stack) = (Outcome::Fail(at(own_place(&frames), message)), state.panicked);
        }
        (Halt::Exit(FATAL), [_, Some(line)], _) => {
            ending.outcome = Outcome::Fail(Failure::Abort(line.to_owned()))
        }
        (Halt::Exit(0), ..) if said("SKIP") => {
            ending.outcome =
                Outcome::Skipped(last_logged(&stdout).map(|(.., text)| text).unwrap_or_default());
        }
        (Halt::Exit(0), ..) if test.is_some() && !said("PASS") => {
            ending.outcome = Outcome::Unsupported(Refusal::NotRun)
        }
        (Halt::Exit(0), ..) => {}
        (Halt::Exit(_), _, Some(MarkedFailure { stack, printed })) if said("FAIL") => {
            let before = String::from_utf8_lossy(&ending.console.stdout[..printed]);
            (ending.outcome, ending.stack) =
                (Outcome::Fail(marked(&ending.symbols.frames(&stack), &before)), stack);
        }
        (Halt::Exit(_), ..) if said("FAIL") => ending.outcome = Outcome::Fail(unmarked(&stdout)),
        _ => {}
    }
    if test.is_some() {
        ending.console.stdout = untimed(&ending.console.stdout);
    }
}
