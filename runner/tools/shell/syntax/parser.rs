//! The parser's state, and the blanks, comments and reserved words between a script's words.

use super::input::Input;
use super::tree::{Node, NodeId, Unit};
use crate::host::lacks;
use crate::shell::dialect::Dialect;

/// A here-document whose body begins on the next line.
pub struct Awaited {
    /// Its place in [`Unit::documents`].
    pub index: usize,
    pub delimiter: String,
    pub is_literal: bool,
    pub strips_tabs: bool,
}

pub struct Parser<'a> {
    pub input: &'a mut Input,
    pub dialect: Dialect,
    pub unit: Unit,
    pub awaited: Vec<Awaited>,
}

pub fn ends_word(letter: char) -> bool {
    " \t\n;&|<>()".contains(letter)
}

impl Parser<'_> {
    pub fn refuse(&self) -> ! {
        let (number, line) = (self.input.line, self.input.current_line());
        let doubt = if self.input.is_at_end() { "an unfinished command, or " } else { "" };
        lacks(format!("{doubt}the syntax of `{}` in line {number} of a script", line.trim()))
    }

    /// For syntax that means something else to bash.
    pub fn refuse_unless_dash(&self) {
        self.dialect.refuse_unless_dash(self.input.current_line().trim());
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.unit.nodes.push(node);
        self.unit.nodes.len() - 1
    }

    /// Parses a piece of text that has been taken from the script, as part of the same unit.
    pub fn inside<T>(&mut self, text: &str, line: usize, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(self.input, Input::from_line(text, line));
        let awaited = std::mem::take(&mut self.awaited);
        let parsed = parse(self);
        if self.input.peek().is_some() {
            self.refuse();
        }
        (*self.input, self.awaited) = (outer, awaited);
        parsed
    }

    /// Skips blanks and a comment, and gives the character after them.
    pub fn upcoming(&mut self) -> Option<char> {
        self.input.take_while(|it| it == ' ' || it == '\t');
        if self.input.peek() == Some('#') {
            while self.input.raw(0).is_some_and(|it| it != '\n') {
                self.input.next_raw();
            }
        }
        self.input.peek()
    }

    pub fn is_at(&mut self, operator: &str) -> bool {
        self.upcoming();
        self.input.starts_with(operator)
    }

    pub fn takes(&mut self, operator: &str) -> bool {
        self.is_at(operator) && self.input.take(operator)
    }

    pub fn is_at_keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && self.input.raw(keyword.len()).is_none_or(ends_word)
    }

    pub fn takes_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.input.take(keyword)
    }

    pub fn require(&mut self, operator: &str) {
        if !self.takes(operator) {
            self.refuse();
        }
    }

    pub fn require_keyword(&mut self, keyword: &str) {
        if !self.takes_keyword(keyword) {
            self.refuse();
        }
    }
}
