//! Tells what ndwasm has written from other files, by what they hold.

use super::regressions::FIRST_LINE;
use crate::report::{Audit, FORMAT, Reduction, Report, RunReport, Verdict};
use ndwasm_model::token::Token;
use serde::Deserialize;
use serde_json::Value;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// This much is read from each end of a file, which is enough for a report's heading and its closing lines.
const END: u64 = 4 << 10;
/// A larger file is not parsed as JSON, since even a recording may not be larger.
const LARGEST_JSON: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// No plain file is there, or an empty one.
    Nothing,
    /// In any format, of any subcommand.
    Report,
    Recording,
    /// A token, or regressions.
    Worlds,
    Module,
    Other,
}

impl Content {
    pub fn of(path: &Path) -> Content {
        match path.metadata() {
            Ok(found) if found.is_file() && found.len() > 0 => {
                read(path, found.len()).unwrap_or(Content::Other)
            }
            _ => Content::Nothing,
        }
    }
}

/// Whether `path` holds something that ndwasm or a build has written.
pub fn is_own_file(path: &Path) -> bool {
    !matches!(Content::of(path), Content::Other | Content::Nothing)
}

fn read(path: &Path, len: u64) -> Option<Content> {
    let mut file = File::open(path).ok()?;
    let mut text_at = |offset| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset)).and_then(|_| (&file).take(END).read_to_end(&mut bytes)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    let (start, end) = (text_at(0)?, text_at(len.saturating_sub(END))?);
    let text = start.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') && len <= LARGEST_JSON {
        file.seek(SeekFrom::Start((start.len() - text.len()) as u64)).ok()?;
        return of_json(&serde_json::from_reader(BufReader::new(file)).ok()?);
    }
    let is_page = text.starts_with("<!doctype html>") && text.contains("<title>ndwasm report</title>");
    let is_junit = text.starts_with("<?xml") && text.contains("<testsuites name=\"ndwasm\"");
    Some(match text {
        _ if text.starts_with("\0asm") => Content::Module,
        _ if text.starts_with(FIRST_LINE) || text.trim().parse::<Token>().is_ok() => Content::Worlds,
        _ if is_page || is_junit || end.lines().rev().take(3).any(is_closing_line) => Content::Report,
        _ => Content::Other,
    })
}

fn of_json(json: &Value) -> Option<Content> {
    let has = |key| json.get(key).is_some();
    let is_report = json["format"] == FORMAT
        && (Report::deserialize(json).is_ok()
            || RunReport::deserialize(json).is_ok()
            || Reduction::deserialize(json).is_ok()
            || Audit::deserialize(json).is_ok());
    let is_sarif = json.pointer("/runs/0/tool/driver/name").is_some_and(|name| name == "ndwasm");
    (has("recording") && has("token"))
        .then_some(Content::Recording)
        .or((is_report || is_sarif).then_some(Content::Report))
}

/// A human report ends with its counts, as in `4 tests in 0.3 s: 4 stable`, or with a run's digest.
fn is_closing_line(line: &str) -> bool {
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let line =
        line.strip_prefix("shard ").and_then(|rest| rest.split_once(", ")).map_or(line, |(_, rest)| rest);
    let Some((lead, rest)) = line.split_once(": ") else { return false };
    let is_count = match Vec::from_iter(rest.split([' ', ','])).as_slice() {
        ["nothing", "was", "checked"] | [_, "can", "reach", "a", ..] => true,
        [number, verdict, ..] => {
            is_number(number) && serde_json::from_value::<Verdict>((*verdict).into()).is_ok()
        }
        _ => false,
    };
    match Vec::from_iter(lead.split_whitespace()).as_slice() {
        ["=", "digest"] => blake3::Hash::from_hex(rest).is_ok(),
        [number, "test" | "tests" | "function" | "functions", took @ ..] => {
            is_number(number) && is_count && matches!(took, [] | ["in", _, "s"])
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_looks_like_a_report_is_none() {
        let content = |text: &str| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, text).unwrap();
            Content::of(file.path())
        };
        for ours in [
            "4 tests in 0.3 s: 1 flaky, 3 stable",
            "shard 1 of 2, 0 tests: nothing was checked",
            "9 functions in 0.1 s: 2 can reach a source",
        ] {
            assert_eq!(content(ours), Content::Report, "{ours}");
        }
        for theirs in [
            "2 tests missing: parser",
            "2 tests: 1 of each",
            "= digest: weekly",
            r#"{"format": 2, "tests": []}"#,
            r#"{"format": 1, "tests": ["a"]}"#,
        ] {
            assert_eq!(content(theirs), Content::Other, "{theirs}");
        }
    }
}
