//! `$((...))`: C's operators on 64-bit integers.

use crate::host::lacks;
use crate::shell::state::{Flow, Shell};
use crate::shell::variables::{is_name, is_name_letter};
use crate::text;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "^=", "|=", "<<=", ">>="];

struct Evaluation<'a> {
    shell: &'a mut Shell,
    text: &'a str,
    tokens: &'a [&'a str],
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_ascii_start().chars().next() {
        text = text.trim_ascii_start();
        let operators = LEVELS.into_iter().flatten().chain(&ASSIGNMENTS).filter(|it| text.starts_with(**it));
        let len = match is_name_letter(first) {
            true => text.find(|it| !is_name_letter(it)).unwrap_or(text.len()),
            false => operators.map(|it| it.len()).max().unwrap_or(first.len_utf8()),
        };
        tokens.push(&text[..len]);
        text = &text[len..];
    }
    tokens
}

pub fn evaluate(shell: &mut Shell, text: &str) -> Flow<i64> {
    // To dash these are two signs.
    if text.contains("++") || text.contains("--") {
        shell.dialect.refuse_unless_dash(&format!("$(({text}))"));
    }
    let mut evaluation = Evaluation { shell, text, tokens: &tokens(text) };
    let value = evaluation.assignment(true)?;
    if evaluation.tokens.is_empty() { Ok(value) } else { evaluation.refuse() }
}

/// Each method is told whether its part counts, or is one that `&&`, `||` or `?:` skips.
impl<'a> Evaluation<'a> {
    fn refuse(&self) -> ! {
        lacks(format!("the syntax `$(({}))`", self.text))
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.tokens.first().filter(|it| wanted.contains(it))?;
        self.tokens.split_off_first().copied()
    }

    fn require(&mut self, token: &str) {
        self.take(&[token]).unwrap_or_else(|| self.refuse());
    }

    fn assignment(&mut self, counts: bool) -> Flow<i64> {
        let [name, operator, ref rest @ ..] = *self.tokens else { return self.conditional(counts) };
        if !is_name(name) || !ASSIGNMENTS.contains(&operator) {
            return self.conditional(counts);
        }
        self.tokens = rest;
        let mut value = self.assignment(counts)?;
        if counts {
            if operator != "=" {
                let old = self.variable(name)?;
                value = self.apply(old, &operator[..operator.len() - 1], value)?;
            }
            self.shell.assign(name, value.to_string())?;
        }
        Ok(value)
    }

    fn conditional(&mut self, counts: bool) -> Flow<i64> {
        let condition = self.binary(0, counts)?;
        if self.take(&["?"]).is_none() {
            return Ok(condition);
        }
        let then = self.assignment(counts && condition != 0)?;
        self.require(":");
        let otherwise = self.conditional(counts && condition == 0)?;
        Ok(if condition != 0 { then } else { otherwise })
    }

    fn binary(&mut self, level: usize, counts: bool) -> Flow<i64> {
        let Some(operators) = LEVELS.get(level) else { return self.unary(counts) };
        let mut left = self.binary(level + 1, counts)?;
        while let Some(operator) = self.take(operators) {
            let is_decided = (operator == "&&" && left == 0) || (operator == "||" && left != 0);
            let right = self.binary(level + 1, counts && !is_decided)?;
            left = if counts { self.apply(left, operator, right)? } else { 0 };
        }
        Ok(left)
    }

    fn unary(&mut self, counts: bool) -> Flow<i64> {
        Ok(match self.tokens.split_off_first().copied().unwrap_or_default() {
            "+" => self.unary(counts)?,
            "-" => self.unary(counts)?.wrapping_neg(),
            "~" => !self.unary(counts)?,
            "!" => (self.unary(counts)? == 0).into(),
            "(" => {
                let value = self.assignment(counts)?;
                self.require(")");
                value
            }
            name if is_name(name) => {
                if counts {
                    self.variable(name)?
                } else {
                    0
                }
            }
            number => {
                text::c_integer(number).and_then(|it| it.try_into().ok()).unwrap_or_else(|| self.refuse())
            }
        })
    }

    fn variable(&mut self, name: &str) -> Flow<i64> {
        let value = match self.shell.parameter(name) {
            // Only bash minds an unset variable here.
            None if !self.shell.dialect.is_dash() && self.shell.has_option("nounset") => self.refuse(),
            value => value.unwrap_or_default(),
        };
        let number =
            if value.trim_ascii().is_empty() { Some(0) } else { text::c_integer(value.trim_ascii()) };
        number
            .and_then(|it| it.try_into().ok())
            .map_or_else(|| self.shell.fail(format!("Illegal number: {value}")), Ok)
    }

    fn apply(&mut self, left: i64, operator: &str, right: i64) -> Flow<i64> {
        Ok(match operator {
            "/" | "%" if right == 0 => {
                return self
                    .shell
                    .fail(format!("arithmetic expression: division by zero: \"{}\"", self.text));
            }
            "||" => (left != 0 || right != 0).into(),
            "&&" => (left != 0 && right != 0).into(),
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<" => (left < right).into(),
            ">" => (left > right).into(),
            "<=" => (left <= right).into(),
            ">=" => (left >= right).into(),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            _ => left.wrapping_rem(right),
        })
    }
}
