//! What the compiler does with a call that has failed: it tells the ledger, and stands in for the result if that is excused.

use super::options::Options;
use super::tools;
use crate::cargo::loss::ledger::{FailedCall, Ledger};
use crate::cargo::loss::{Cause, objects};
use crate::report::text;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// How much of the compiler's error goes into a report.
const LONGEST: usize = 200;

/// The cause of a call at which the compiler `said` this.
pub fn rejected(said: &str) -> Cause {
    let error =
        said.lines().find(|line| line.contains("error: ")).or(said.lines().next()).unwrap_or_default();
    let package = env::var("CARGO_MANIFEST_DIR").map(|it| it + "/").unwrap_or_default();
    Cause::Rejected(text::cut(error.strip_prefix(&package).unwrap_or(error), LONGEST))
}

/// Whether the preprocessor leaves nothing of this assembly, as when all of it is for another processor.
pub fn is_blank(mut preprocessor: Command, source: &Path) -> bool {
    let says_nothing = |line: &str| ["", ".text"].contains(&line.trim()) || line.contains(".note.GNU-stack");
    let output = preprocessor.args(["-E", "-P", "-xassembler-with-cpp"]).arg(source).output();
    output
        .is_ok_and(|it| it.status.success() && String::from_utf8_lossy(&it.stdout).lines().all(says_nothing))
}

/// Whether the call with these `words` counts as done, although it failed for `source`.
pub fn stand_in(words: &[String], options: &Options, source: &Path, cause: Cause) -> io::Result<bool> {
    let Some(ledger) = Ledger::inherited() else { return Ok(false) };
    let compiles = options.compiles && !options.is_question();
    if compiles && matches!(cause, Cause::Rejected(_)) && is_users_mistake(options, source) {
        return Ok(false);
    }
    let call = FailedCall {
        source: std::path::absolute(source)?,
        options: blake3::hash(options.kept.join("\n").as_bytes()).to_string(),
        was_excused: false,
        compiles,
        cause,
    };
    if !ledger.report(call)? {
        Ok(false)
    } else if compiles {
        fs::write(options.object_of(source), objects::empty()).map(|()| true)
    } else {
        Ok(ask_host(words))
    }
}

/// Whether the user's own file does not compile for the host either. That is an error to mend, and must fail the call as
/// one in Rust does.
fn is_users_mistake(options: &Options, source: &Path) -> bool {
    // The host's compiler may be GCC, which does not know all of clang's options.
    let common = options.kept.iter().filter(|word| !["-W", "-f"].iter().any(|it| word.starts_with(it)));
    let mut host = Command::new("cc");
    host.args(common).args(&options.for_processor).arg("-fsyntax-only").arg(source);
    !tools::is_package_downloaded() && host.output().is_ok_and(|output| !output.status.success())
}

/// A script preprocesses a system library's headers to learn its version. The host's compiler answers as it does natively.
fn ask_host(words: &[String]) -> bool {
    let words = words.iter().filter(|word| !word.starts_with("--target=") && !word.starts_with("-m"));
    Command::new("cc").args(words).status().is_ok_and(|status| status.success())
}
