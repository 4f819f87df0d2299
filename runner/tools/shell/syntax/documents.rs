//! Redirections, and the here-documents that follow their line.

use super::parser::{Awaited, Parser};
use super::tree::{Opening, Part, Redirection, Target};

/// An operator comes before those that it begins with.
const OPENINGS: [(&str, Opening); 5] = [
    (">>", Opening::Append),
    (">|", Opening::Overwrite),
    ("<>", Opening::ReadWrite),
    (">", Opening::Write),
    ("<", Opening::Read),
];

impl Parser<'_> {
    pub fn redirection(&mut self) -> Option<Redirection> {
        self.upcoming();
        let digits =
            (0..).take_while(|ahead| self.input.raw(*ahead).is_some_and(|it| it.is_ascii_digit())).count();
        let direction = self.input.raw(digits).filter(|it| matches!(it, '<' | '>'))?;
        // To dash a longer number is a word.
        if digits > 1 {
            self.refuse_unless_dash();
            return None;
        }
        let fd =
            self.input.take_while(|it| it.is_ascii_digit()).parse().unwrap_or(i32::from(direction == '>'));
        let target = if self.input.take("<<") {
            self.announce_document()
        } else if self.input.take("<&") || self.input.take(">&") {
            Target::Duplicate(self.required_word())
        } else {
            let (_, opening) = OPENINGS.into_iter().find(|(operator, _)| self.input.take(operator))?;
            Target::File(opening, self.required_word())
        };
        Some(Redirection { fd, target })
    }

    fn announce_document(&mut self) -> Target {
        let strips_tabs = self.input.take("-");
        self.upcoming();
        let start = self.input.position();
        self.required_word();
        let written = self.input.text_since(start);
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let (index, is_literal) = (self.unit.documents.len(), delimiter != written);
        self.unit.documents.push(Vec::new());
        self.awaited.push(Awaited { index, delimiter, is_literal, strips_tabs });
        Target::Document(index)
    }

    /// Takes the end of a line, and the bodies of its here-documents.
    pub fn takes_newline(&mut self) -> bool {
        if !self.takes("\n") {
            return false;
        }
        for awaited in std::mem::take(&mut self.awaited) {
            let (line, body) = (self.input.line, self.body(&awaited));
            self.unit.documents[awaited.index] = match awaited.is_literal {
                true => vec![Part::Quoted(body)],
                false => self.inside(&body, line, Parser::document),
            };
        }
        true
    }

    pub fn skip_newlines(&mut self) {
        while self.takes_newline() {}
    }

    fn body(&mut self, awaited: &Awaited) -> String {
        let mut body = String::new();
        loop {
            let mut line = String::new();
            while !line.ends_with('\n')
                && let Some(letter) = self.input.next_raw()
            {
                line.push(letter);
            }
            let line = if awaited.strips_tabs { line.trim_start_matches('\t') } else { &line };
            if line.strip_suffix('\n').unwrap_or(line) == awaited.delimiter {
                return body;
            }
            body += line;
            // bash warns of a body that the script ends in.
            if !line.ends_with('\n') {
                self.refuse_unless_dash();
                return body;
            }
        }
    }
}
