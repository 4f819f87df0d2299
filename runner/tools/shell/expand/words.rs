//! Expands the parameters, commands and arithmetic in a word.

use super::fields::{self, Piece, text_of};
use super::{arithmetic, files};
use crate::host::lacks;
use crate::pattern::{Letter, Pattern};
use crate::shell::dialect::Dialect;
use crate::shell::state::{Flow, Shell};
use crate::shell::syntax::tree::{Code, Fallback, Operation, Part, Word};
use crate::shell::variables::is_name;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    /// In the word of a `${name-word}` outside quotes, whose own text is split too.
    InExpansion,
    Double,
}

/// One word while it is expanded.
struct Expansion<'a> {
    shell: &'a mut Shell,
    /// The command that it belongs to.
    code: &'a Code,
    /// Whether it can become several fields.
    splits: bool,
    pieces: Vec<Piece>,
}

impl Shell {
    fn pieces(&mut self, code: &Code, word: &Word, quoting: Quoting, splits: bool) -> Flow<Vec<Piece>> {
        let mut expansion = Expansion { shell: self, code, splits, pieces: Vec::new() };
        expansion.word(word, quoting)?;
        Ok(expansion.pieces)
    }

    pub fn fields(&mut self, code: &Code, words: &[Word]) -> Flow<Vec<String>> {
        let mut all = Vec::new();
        for word in words {
            let pieces = self.pieces(code, word, Quoting::None, true)?;
            let is_special = |piece: &Piece| matches!(piece, Piece::Loose(it) if " \t\n*?[".contains(*it));
            if self.dialect == Dialect::Plain && pieces.iter().any(is_special) {
                lacks("a variable with a blank or a pattern in it, outside quotes");
            }
            for field in fields::split(&pieces, self.separators(), usize::MAX) {
                let letters = Vec::from_iter(field.iter().filter_map(|piece| piece.letter()));
                let paths = if self.has_option("noglob") {
                    Vec::new()
                } else {
                    files::matching(&letters, self.dialect)
                };
                all.extend(if paths.is_empty() { vec![text_of(field)] } else { paths });
            }
        }
        Ok(all)
    }

    /// A word that stays one, whatever it holds.
    pub fn string(&mut self, code: &Code, word: &Word) -> Flow<String> {
        Ok(text_of(&self.pieces(code, word, Quoting::None, false)?))
    }

    pub fn pattern(&mut self, code: &Code, word: &Word) -> Flow<Pattern> {
        let pieces = self.pieces(code, word, Quoting::None, false)?;
        Ok(Pattern::new(
            &Vec::from_iter(pieces.into_iter().filter_map(Piece::letter)),
            self.dialect.negators(),
        ))
    }

    /// `None` if it is not set.
    pub fn parameter(&self, name: &str) -> Option<String> {
        self.dialect.check_variable(name);
        match name {
            "#" => Some(self.arguments.len().to_string()),
            "?" => Some(self.status.to_string()),
            "-" => Some(self.option_letters()),
            "$" => Some(self.id.to_string()),
            "!" => self.last_background.map(|id| id.to_string()),
            "@" if !self.dialect.is_dash() => Some(self.arguments.join(" ")),
            "@" | "*" => Some(self.arguments.join(&String::from_iter(self.separators().chars().next()))),
            _ => match name.parse::<usize>() {
                Ok(0) => Some(self.name.clone()),
                Ok(place) => self.arguments.get(place - 1).cloned(),
                Err(_) => self.variables.get(name).map(str::to_owned),
            },
        }
    }
}

fn is_all_arguments(part: &Part) -> bool {
    matches!(part, Part::Parameter { name, operation: Operation::Value } if name == "@")
}

impl Expansion<'_> {
    fn add_quoted(&mut self, text: &str) {
        self.pieces.push(Piece::Quotes);
        self.pieces.extend(text.chars().map(|it| Piece::Fixed(Letter::Quoted(it))));
    }

    /// Adds the result of an expansion.
    fn add(&mut self, text: &str, quoting: Quoting) {
        if quoting == Quoting::Double {
            self.add_quoted(text)
        } else {
            self.pieces.extend(text.chars().map(Piece::Loose))
        }
    }

    fn word(&mut self, word: &Word, quoting: Quoting) -> Flow {
        word.iter().try_for_each(|part| self.part(part, quoting))
    }

    fn part(&mut self, part: &Part, quoting: Quoting) -> Flow {
        match part {
            Part::Bare(text) if quoting == Quoting::None => {
                self.pieces.extend(text.chars().map(|it| Piece::Fixed(Letter::Bare(it))));
            }
            Part::Bare(text) => self.add(text, quoting),
            Part::Quoted(text) => self.add_quoted(text),
            Part::DoubleQuoted(inside) => {
                // `"$@"` with no arguments is no field at all.
                let (start, has_all) = (self.pieces.len(), inside.iter().any(is_all_arguments));
                self.pieces.extend((!has_all).then_some(Piece::Quotes));
                self.word(inside, Quoting::Double)?;
                // To bash it is none even with an empty value beside it.
                if has_all
                    && !self.shell.dialect.is_dash()
                    && self.shell.arguments.is_empty()
                    && text_of(&self.pieces[start..]).is_empty()
                {
                    self.pieces.truncate(start);
                }
            }
            Part::Home => {
                let of_user =
                    || std::env::home_dir().map(text::of_os).filter(|_| !self.shell.dialect.is_dash());
                self.add_quoted(&self.shell.parameter("HOME").or_else(of_user).unwrap_or("~".to_owned()));
            }
            Part::Parameter { name, operation } => self.parameter(name, operation, quoting)?,
            Part::Command(id) => {
                let output = self.shell.output_of(&self.code.at(*id))?;
                self.add(&output, quoting);
            }
            Part::Arithmetic(inside) => {
                let expression = self.shell.string(self.code, inside)?;
                let value = arithmetic::evaluate(self.shell, &expression)?;
                self.add(&value.to_string(), quoting);
            }
            Part::Assigned(inside) => {
                let value = self.shell.string(self.code, inside)?;
                self.add_quoted(&value);
            }
        }
        Ok(())
    }

    fn add_value(&mut self, name: &str, value: &str, quoting: Quoting) {
        if !self.splits || !(name == "@" || (name == "*" && quoting != Quoting::Double)) {
            return self.add(value, quoting);
        }
        // bash would keep the empty ones.
        if quoting != Quoting::Double && !self.shell.separators().trim_ascii().is_empty() {
            self.shell.dialect.refuse_unless_dash(&format!("IFS=...; ${name}"));
        }
        for (index, argument) in self.shell.arguments.clone().iter().enumerate() {
            self.pieces.extend((index > 0).then_some(Piece::Boundary));
            self.add(argument, quoting);
        }
    }

    fn parameter(&mut self, name: &str, operation: &Operation, quoting: Quoting) -> Flow {
        let (value, dialect) = (self.shell.parameter(name), self.shell.dialect);
        let is_set = value.is_some();
        let value = value.unwrap_or_default();
        let needs_locale = !dialect.is_dash() && !value.is_ascii();
        // bash takes these for operations on each argument.
        if matches!(name, "@" | "*")
            && !matches!(
                operation,
                Operation::Value | Operation::Fallback { kind: Fallback::Default, has_colon: true, .. }
            )
        {
            dialect.refuse_unless_dash(&format!("${{{name}...}}"));
        }
        match operation {
            Operation::Fallback { kind, has_colon, word } => {
                let has_value = is_set && !(*has_colon && value.is_empty());
                match (kind, has_value) {
                    (Fallback::Alternative, false) => {}
                    (Fallback::Alternative, true) | (Fallback::Default, false) => {
                        self.word(
                            word,
                            if quoting == Quoting::Double { quoting } else { Quoting::InExpansion },
                        )?;
                    }
                    (_, true) => self.add_value(name, &value, quoting),
                    (Fallback::Assign, false) if is_name(name) => {
                        let value = self.shell.string(self.code, word)?;
                        self.add(&value, quoting);
                        self.shell.assign(name, value)?;
                    }
                    (Fallback::Assign, false) => {
                        return self.shell.fail(format!("{name}: bad variable name"));
                    }
                    (Fallback::Error, false) => {
                        let message = match word.is_empty() {
                            true => format!("parameter not set{}", if *has_colon { " or null" } else { "" }),
                            false => self.shell.string(self.code, word)?,
                        };
                        return self.shell.fail(format!("{name}: {message}"));
                    }
                }
            }
            _ if !is_set && self.shell.has_option("nounset") => {
                return self.shell.fail(format!("{name}: parameter not set"));
            }
            Operation::Value => self.add_value(name, &value, quoting),
            Operation::Length if needs_locale => lacks("a locale, to measure a value that is not ASCII"),
            Operation::Length => self.add(&value.chars().count().to_string(), quoting),
            Operation::Trim { is_suffix, is_longest, pattern } => {
                let (pattern, letters) =
                    (self.shell.pattern(self.code, pattern)?, Vec::from_iter(value.chars()));
                if needs_locale && pattern.counts_characters() {
                    lacks("a locale, to cut a value that is not ASCII");
                }
                let kept = |len: usize| {
                    let (front, back) = letters.split_at(if *is_suffix { letters.len() - len } else { len });
                    let (kept, cut) = if *is_suffix { (front, back) } else { (back, front) };
                    pattern.matches(cut).then_some(kept)
                };
                let mut all = (0..=letters.len()).filter_map(kept);
                self.add(
                    &String::from_iter(
                        if *is_longest { all.next_back() } else { all.next() }.unwrap_or(&letters),
                    ),
                    quoting,
                );
            }
        }
        Ok(())
    }
}
