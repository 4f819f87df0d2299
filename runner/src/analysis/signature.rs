//! Tells one failure from another across inputs, so that a reduction does not slip to another bug.
//!
//! The place is not enough: a `main` that reports every error fails at one line for all of them. So
//! the message counts too, as far as its words are the program's own and not taken from the input.

use super::{Subject, own_frame};
use crate::guest::Frame;
use crate::sandbox::{Failure, Outcome, Run};

/// Later words of a message are mostly data.
const MOST_WORDS: usize = 12;
const SHORTEST_WORD: usize = 3;
const LONGEST_LINE: usize = 1 << 10;

#[derive(Clone, Debug)]
pub struct Signature {
    pub failure: Failure,
    /// Where the user's code was, for a failure that names no place itself.
    frame: Option<Frame>,
    /// The first line of a panic's message, or else the last that the guest wrote to standard error.
    pub message: String,
    /// The words of the message that were not in the input, in lower case.
    own_words: Vec<String>,
}

impl Signature {
    /// `None` unless the run fails.
    pub fn of(subject: &dyn Subject, run: &Run, input: &[u8]) -> Option<Signature> {
        let Outcome::Fail(failure) = &run.outcome else { return None };
        let (frame, message) = match failure {
            Failure::Panic { message, .. } | Failure::OtherPanic { message, .. } => {
                (None, message.lines().next().unwrap_or_default().as_bytes())
            }
            // Which thread is the last to block says nothing about the bug.
            Failure::Deadlock => (None, &[][..]),
            _ => {
                let last = run.stderr.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
                (own_frame(&subject.frames(&run.stack)).cloned(), last.unwrap_or_default())
            }
        };
        let message = String::from_utf8_lossy(&message[..message.len().min(LONGEST_LINE)]).into_owned();
        let own_words = words_beside(&message, input);
        Some(Signature { failure: failure.clone(), frame, message, own_words })
    }

    /// Whether `other` fails at the same place, and says all that this says in its own words.
    pub fn covers(&self, other: &Signature) -> bool {
        let message = other.message.to_lowercase();
        self.failure.is_like(&other.failure)
            && self.frame == other.frame
            && self.own_words.iter().all(|word| message.contains(word))
    }

    /// A large input holds many words by chance. Those of this message that `alike` still has, though
    /// its input has them not, are the program's own after all.
    pub fn learn_from(&mut self, alike: &Signature) {
        let message = self.message.to_lowercase();
        let new =
            alike.own_words.iter().filter(|word| message.contains(*word) && !self.own_words.contains(word));
        self.own_words.extend(Vec::from_iter(new.cloned()));
    }
}

/// The first words of `message` that are not in `input`. Numbers are no words, nor are the letters
/// that follow a backslash, since an escape may start them.
fn words_beside(message: &str, input: &[u8]) -> Vec<String> {
    let (message, input) = (message.to_lowercase(), String::from_utf8_lossy(input).to_lowercase());
    let words = message.split(|letter: char| !letter.is_alphanumeric() && letter != '\\');
    let words = words.filter(|word| word.len() >= SHORTEST_WORD && word.chars().all(char::is_alphabetic));
    words.take(MOST_WORDS).filter(|word| !input.contains(word)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_no_part_of_what_a_message_says() {
        let message = "Unknown key \"Größe\\nwidth\" at line 12 (id 9f3a)";
        assert_eq!(words_beside(message, "GRÖßE\nwidth".as_bytes()), ["unknown", "key", "line"]);
    }
}
