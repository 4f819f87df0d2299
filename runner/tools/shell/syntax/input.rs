//! A script's characters. Standard input is read only as far as the next command, since its writer may wait for that to run.

use crate::shell::dialect::Dialect;
use crate::{system, text};

/// dash reads this much ahead, which the script's commands then miss. bash leaves them all of it.
const DASH_BLOCK: usize = 8192;

pub struct Input {
    letters: Vec<char>,
    position: usize,
    pub line: usize,
    /// How much to read at a time, while there may be more.
    block: Option<usize>,
}

impl Input {
    pub fn of_text(text: &str) -> Input {
        Input::from_line(text, 1)
    }

    pub fn from_line(text: &str, line: usize) -> Input {
        Input { letters: text.chars().filter(|it| *it != '\0').collect(), position: 0, line, block: None }
    }

    pub fn standard(dialect: Dialect) -> Input {
        Input { block: Some(if dialect.is_dash() { DASH_BLOCK } else { 1 }), ..Input::of_text("") }
    }

    /// The character that is so many ahead, as it is written.
    pub fn raw(&mut self, ahead: usize) -> Option<char> {
        while let Some(size) = self.block.filter(|_| self.position + ahead >= self.letters.len()) {
            let mut block = vec![0; size];
            match system::uninterrupted(|| system::read(libc::STDIN_FILENO, &mut block)) {
                Ok(len @ 1..) => {
                    self.letters.extend(text::decode(&block[..len]).chars().filter(|it| *it != '\0'))
                }
                _ => self.block = None,
            }
        }
        self.letters.get(self.position + ahead).copied()
    }

    pub fn next_raw(&mut self) -> Option<char> {
        let letter = self.raw(0)?;
        self.position += 1;
        self.line += usize::from(letter == '\n');
        Some(letter)
    }

    /// The next character, where a backslash joins two lines.
    pub fn peek(&mut self) -> Option<char> {
        while self.raw(0) == Some('\\') && self.raw(1) == Some('\n') {
            (self.position, self.line) = (self.position + 2, self.line + 1);
        }
        self.raw(0)
    }

    pub fn next_if(&mut self, is_wanted: impl FnOnce(char) -> bool) -> Option<char> {
        self.peek().filter(|it| is_wanted(*it)).and_then(|_| self.next_raw())
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.next_if(&is_wanted)).collect()
    }

    pub fn starts_with(&mut self, text: &str) -> bool {
        self.peek();
        text.chars().enumerate().all(|(ahead, letter)| self.raw(ahead) == Some(letter))
    }

    pub fn take(&mut self, text: &str) -> bool {
        self.starts_with(text) && text.chars().all(|_| self.next_raw().is_some())
    }

    /// The line that it is in, without reading more.
    pub fn current_line(&self) -> String {
        let at = self.position.min(self.letters.len().saturating_sub(1));
        let start = self.letters[..at].iter().rposition(|it| *it == '\n').map_or(0, |newline| newline + 1);
        self.letters[start..].iter().take_while(|it| **it != '\n').collect()
    }

    pub fn is_at_end(&self) -> bool {
        self.block.is_none() && self.position >= self.letters.len()
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn text_since(&self, start: usize) -> String {
        self.letters[start..self.position].iter().collect()
    }
}
