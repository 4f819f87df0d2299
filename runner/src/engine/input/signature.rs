//! Tells one failure from another across inputs, so that a reduction does not slip to another bug.
//!
//! The place is not enough: a `main` that reports every error fails at one line for all of them. So
//! the message counts too, as far as its words are the program's own and not taken from the input.

use crate::engine::sample::subject::{Subject, own_frame};
use crate::wasm::{Failure, Frame, Outcome, Run};

/// How many words of a line are compared. The later words of a long line are mostly data.
const MOST_WORDS: usize = 12;
/// Shorter words occur in almost any input by chance, so they cannot be told from data.
const SHORTEST_WORD: usize = 3;
/// Lines are cut to this many bytes, since a program may print its whole input in one.
const LONGEST_LINE: usize = 1 << 10;
/// A message is this many lines: the first of a panic's message, or the last of standard error. That
/// covers an error with a few causes, and little of a log before it.
const LINES: usize = 4;
/// How many bytes of the end of standard error are searched for a word. It bounds the cost for each
/// candidate.
const OUTPUT_TAIL: usize = 1 << 16;

#[derive(Clone, Debug)]
pub struct Signature {
    pub failure: Failure,
    /// Where the user's code was, for a failure that names no place itself.
    frame: Option<Frame>,
    /// The first line of a panic's message, or else the last that the guest wrote to standard error.
    pub headline: String,
    /// The words of the headline that do not occur in the input, in lower case.
    own_words: Vec<String>,
    /// The words of the whole message in lower case, each with whether it occurs in the input.
    words: Vec<(String, bool)>,
    /// The message and the end of standard error, in lower case.
    output: String,
}

impl Signature {
    /// `None` unless the run fails.
    pub fn of(subject: &dyn Subject, run: &Run, input: &[u8]) -> Option<Signature> {
        let Outcome::Fail(failure) = &run.outcome else { return None };
        let stderr = String::from_utf8_lossy(&run.stderr[run.stderr.len().saturating_sub(OUTPUT_TAIL)..]);
        let (frame, lines): (_, Vec<_>) = match failure {
            // The other lines of a harness's message are data.
            Failure::Panic { message, .. } if run.played.breach.is_some() => {
                (None, message.lines().take(1).collect())
            }
            Failure::Panic { message, .. } | Failure::OtherPanic { message, .. } => {
                (None, message.lines().take(LINES).collect())
            }
            // Which thread is the last to block says nothing about the bug.
            Failure::Deadlock | Failure::Hang => (None, Vec::new()),
            _ => {
                let frame = own_frame(&subject.frames(&run.stack)).cloned();
                (frame, stderr.trim_end().lines().rev().take(LINES).collect())
            }
        };
        Some(Signature { frame, ..Signature::new(failure, &lines, &stderr, input) })
    }

    fn new(failure: &Failure, lines: &[&str], stderr: &str, input: &[u8]) -> Signature {
        let lines = Vec::from_iter(lines.iter().map(|line| &line[..line.floor_char_boundary(LONGEST_LINE)]));
        let input = String::from_utf8_lossy(input).to_lowercase();
        let marked = |line: &&str| words(line).into_iter().map(|word| (input.contains(&word), word));
        let own = lines.iter().take(1).flat_map(marked).filter(|(is_data, _)| !is_data);
        Signature {
            failure: failure.clone(),
            frame: None,
            headline: lines.first().copied().unwrap_or_default().to_owned(),
            own_words: own.map(|(_, word)| word).collect(),
            words: lines.iter().flat_map(marked).map(|(is_data, word)| (word, is_data)).collect(),
            output: (lines.join("\n") + stderr).to_lowercase(),
        }
    }

    /// Whether `other` fails at the same place with the same message.
    ///
    /// It must have all of this headline's own words. The rule for other words is looser, since a large
    /// input holds many words by chance and the other lines may be a log: `other` may lose words or gain
    /// them, but not both.
    pub fn covers(&self, other: &Signature) -> bool {
        let headline = other.headline.to_lowercase();
        let has_lost = self.words.iter().any(|(word, _)| !other.output.contains(word));
        let has_gained = other.words.iter().any(|(word, is_data)| !is_data && !self.output.contains(word));
        self.failure.is_like(&other.failure)
            && self.frame == other.frame
            && self.own_words.iter().all(|word| headline.contains(word))
            && !(has_lost && has_gained)
    }

    /// Learns from a smaller input with the same bug. A word of this headline that is still in the
    /// message, but no longer in the input, was the program's own after all.
    pub fn learn_from(&mut self, alike: &Signature) {
        let headline = self.headline.to_lowercase();
        let new =
            alike.own_words.iter().filter(|word| headline.contains(*word) && !self.own_words.contains(word));
        self.own_words.extend(Vec::from_iter(new.cloned()));
    }
}

/// The first words of a line, in lower case. A code such as `E101` counts as a word, and a number does
/// not. Nor does anything with a backslash, since the letter after it may be an escape.
fn words(line: &str) -> Vec<String> {
    let is_word = |word: &&str| {
        let letters = word.trim_end_matches(char::is_numeric);
        word.len() >= SHORTEST_WORD && !letters.is_empty() && letters.chars().all(char::is_alphabetic)
    };
    let words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '\\').filter(is_word);
    words.take(MOST_WORDS).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a message with its headline first, and the input that gave it.
    fn covers(original: [&str; 2], candidate: [&str; 2]) -> bool {
        let [original, candidate] = [original, candidate].map(|[message, input]| {
            Signature::new(&Failure::Exit(1), &Vec::from_iter(message.lines()), message, input.as_bytes())
        });
        original.covers(&candidate)
    }

    #[test]
    fn data_is_no_part_of_what_a_message_says() {
        let original = ["Unknown key \"Größe\\nwidth\" at line 12 (id 9f3a)", "GRÖßE\nwidth"];
        assert!(covers(original, ["Unknown key \"000\" at line 1 (id 77b0)", "000"]));
        assert!(covers(["bad sum\nskipped a comment\nread alpha", "# x\nalpha"], ["bad sum", ""]));
    }

    #[test]
    fn another_message_is_another_bug_wherever_it_differs() {
        assert!(!covers(["Error: duplicate key", "# no duplicate key here"], ["Error: missing header", ""]));
        assert!(!covers(
            ["see --help\nerror: secret leaked", "a"],
            ["see --help\nerror: missing header", ""]
        ));
        assert!(!covers(["error E101", "a"], ["error E202", ""]));
    }
}
