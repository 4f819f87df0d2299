//! Words, with their quotes and expansions.

use super::parser::{Parser, ends_word};
use super::tree::{Fallback, Operation, Part, Word};
use crate::host::lacks;
use crate::shell::variables::{is_name, is_name_letter};

const SPECIAL_PARAMETERS: &str = "@*#?-$!";

/// What a run of parts stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Command,
    DoubleQuotes,
    Document,
    Arithmetic,
    /// After the operator of a `${...}`.
    Braces,
    /// The same inside double quotes, where single ones mean nothing.
    QuotedBraces,
}

impl Within {
    fn is_quoted(self) -> bool {
        !matches!(self, Within::Command | Within::Braces)
    }

    fn ends_at(self, letter: char) -> bool {
        match self {
            Within::Command => ends_word(letter),
            Within::DoubleQuotes => letter == '"',
            Within::Document => false,
            Within::Arithmetic => letter == ')',
            Within::Braces | Within::QuotedBraces => letter == '}',
        }
    }

    /// Whether a backslash before this character quotes it, and does not stand for itself.
    fn escapes(self, letter: char) -> bool {
        !self.is_quoted()
            || "$`\\".contains(letter)
            || (letter == '"' && self != Within::Document)
            || (letter == '}' && self == Within::QuotedBraces)
    }
}

fn push(word: &mut Word, letter: char) {
    match word.last_mut() {
        Some(Part::Bare(text)) => text.push(letter),
        _ => word.push(Part::Bare(letter.into())),
    }
}

/// The text of a word that has no quotes and no expansions.
pub fn plain(word: &Word) -> Option<&str> {
    if let [Part::Bare(text)] = &word[..] { Some(text) } else { None }
}

/// The name and the value of `NAME=value`, or else the word as it was.
pub fn assignment(mut word: Word) -> Result<(String, Word), Word> {
    let Some(Part::Bare(first)) = word.first_mut() else { return Err(word) };
    let Some((name, value)) = first.split_once('=').filter(|(name, _)| is_name(name)) else {
        return Err(word);
    };
    let name = name.to_owned();
    *first = value.to_owned();
    Ok((name, with_homes(word, &[':'])))
}

/// Finds each `~` that begins the word, or follows one of the `separators`.
fn with_homes(word: Word, separators: &[char]) -> Word {
    let (count, mut parts) = (word.len(), Vec::new());
    for (index, part) in word.into_iter().enumerate() {
        let Part::Bare(text) = part else {
            parts.push(part);
            continue;
        };
        for (place, piece) in text.split_inclusive(separators).enumerate() {
            let after = piece.strip_prefix('~').filter(|_| index == 0 || place > 0);
            let ends_user = |it: char| it == '/' || separators.contains(&it);
            match after.filter(|after| index + 1 == count || after.contains(ends_user)) {
                Some(after) if after.is_empty() || after.starts_with(ends_user) => {
                    parts.extend([Part::Home, Part::Bare(after.to_owned())]);
                }
                Some(after) if after.starts_with(|it| is_name_letter(it) || it == '+' || it == '-') => {
                    lacks(format!("the home directory `{piece}`"))
                }
                _ => parts.push(Part::Bare(piece.to_owned())),
            }
        }
    }
    parts
}

/// Whether bash might make several words of it, or take it for an array's element or for `NAME+=value`.
fn is_special_to_bash(word: &Word) -> bool {
    let bare =
        String::from_iter(word.iter().map(|part| if let Part::Bare(text) = part { text } else { "\0" }));
    let in_braces =
        bare.split_once('{').and_then(|(_, after)| after.rsplit_once('}')).map(|(inside, _)| inside);
    let (name, after_name) = bare.split_at(bare.find(|it| !is_name_letter(it)).unwrap_or(0));
    in_braces.is_some_and(|inside| inside.contains(',') || inside.contains(".."))
        || (is_name(name)
            && (after_name.starts_with("+=") || (after_name.starts_with('[') && after_name.contains("]="))))
}

impl Parser<'_> {
    pub fn word(&mut self) -> Option<Word> {
        self.upcoming().filter(|it| !ends_word(*it))?;
        let word = self.parts(Within::Command);
        let names_descriptor = plain(&word).is_some_and(|it| it.starts_with('{') && it.ends_with('}'))
            && matches!(self.input.peek(), Some('<' | '>'));
        if is_special_to_bash(&word) || names_descriptor {
            self.refuse_unless_dash();
        }
        Some(with_homes(word, &[]))
    }

    pub fn required_word(&mut self) -> Word {
        self.word().unwrap_or_else(|| self.refuse())
    }

    /// The body of a here-document whose delimiter has no quotes.
    pub fn document(&mut self) -> Word {
        self.parts(Within::Document)
    }

    fn required_raw(&mut self) -> char {
        self.input.next_raw().unwrap_or_else(|| self.refuse())
    }

    fn closed_by(&mut self, closer: &str, within: Within) -> Word {
        let word = self.parts(within);
        if !self.input.take(closer) {
            self.refuse();
        }
        word
    }

    fn parts(&mut self, within: Within) -> Word {
        let mut word = Word::new();
        while let Some(letter) = self.input.next_if(|it| !within.ends_at(it)) {
            match letter {
                '\\' => match self.input.raw(0).filter(|it| within.escapes(*it)) {
                    Some(_) => word.push(Part::Quoted(self.required_raw().into())),
                    None => word.push(Part::Quoted("\\".to_owned())),
                },
                '\'' if !within.is_quoted() => {
                    word.push(Part::Quoted(
                        std::iter::repeat_with(|| self.required_raw()).take_while(|it| *it != '\'').collect(),
                    ));
                }
                '"' if !matches!(within, Within::Document | Within::Arithmetic) => {
                    word.push(Part::DoubleQuoted(self.closed_by("\"", Within::DoubleQuotes)));
                }
                '(' if within == Within::Arithmetic => {
                    push(&mut word, '(');
                    word.extend(self.closed_by(")", within));
                    push(&mut word, ')');
                }
                '`' => word.push(self.backquoted(within)),
                '$' => match self.expansion(within) {
                    Some(part) => word.push(part),
                    None => push(&mut word, '$'),
                },
                _ => push(&mut word, letter),
            }
        }
        word
    }

    fn backquoted(&mut self, within: Within) -> Part {
        let (line, mut text) = (self.input.line, String::new());
        let is_escaped = |it: char| "$`\\".contains(it) || (it == '"' && within == Within::DoubleQuotes);
        loop {
            text.push(match self.required_raw() {
                '`' => return Part::Command(self.inside(&text, line, Parser::list)),
                '\\' if self.input.raw(0).is_some_and(is_escaped) => self.required_raw(),
                letter => letter,
            });
        }
    }

    /// What follows a `$`. `None` if that stands for itself.
    fn expansion(&mut self, within: Within) -> Option<Part> {
        if self.input.take("((") {
            return Some(Part::Arithmetic(self.closed_by("))", Within::Arithmetic)));
        }
        if self.input.take("(") {
            // The line's own here-documents begin after it, and not inside the parentheses.
            let (awaited, commands) = (std::mem::take(&mut self.awaited), self.list());
            self.require(")");
            self.awaited.splice(..0, awaited);
            return Some(Part::Command(commands));
        }
        if self.input.take("{") {
            return Some(self.braced(within));
        }
        let name = match self.input.peek()? {
            letter if letter.is_ascii_digit() || SPECIAL_PARAMETERS.contains(letter) => {
                self.required_raw().into()
            }
            letter if is_name_letter(letter) => self.input.take_while(is_name_letter),
            letter => {
                if letter == '[' || (matches!(letter, '\'' | '"') && !within.is_quoted()) {
                    self.refuse_unless_dash();
                }
                return None;
            }
        };
        Some(Part::Parameter { name, operation: Operation::Value })
    }

    fn braced(&mut self, within: Within) -> Part {
        let is_length = self.input.peek() == Some('#')
            && self
                .input
                .raw(1)
                .is_some_and(|it| is_name_letter(it) || (it != '}' && self.input.raw(2) == Some('}')))
            && self.input.take("#");
        let name = match self.input.peek() {
            Some('0'..='9') => self.input.take_while(|it| it.is_ascii_digit()),
            Some(letter) if is_name_letter(letter) => self.input.take_while(is_name_letter),
            Some(letter) if SPECIAL_PARAMETERS.contains(letter) => self.required_raw().into(),
            _ => self.refuse(),
        };
        let has_colon = self.input.take(":");
        let operation = match (self.required_raw(), has_colon) {
            ('}', false) if is_length => Operation::Length,
            ('}', false) => Operation::Value,
            _ if is_length => self.refuse(),
            (sign @ ('#' | '%'), false) => Operation::Trim {
                is_suffix: sign == '%',
                is_longest: self.input.next_if(|it| it == sign).is_some(),
                pattern: with_homes(self.closed_by("}", Within::Braces), &[]),
            },
            (sign, _) => {
                let kind = match sign {
                    '-' => Fallback::Default,
                    '=' => Fallback::Assign,
                    '?' => Fallback::Error,
                    '+' => Fallback::Alternative,
                    _ => self.refuse(),
                };
                let word = match within.is_quoted() {
                    true => self.closed_by("}", Within::QuotedBraces),
                    false => with_homes(self.closed_by("}", Within::Braces), &[]),
                };
                Operation::Fallback { kind, has_colon, word }
            }
        };
        Part::Parameter { name, operation }
    }
}
