//! Deletes runs of words with the punctuation after them, and then runs of single tokens.
//!
//! Contract: when it finds nothing, no word, number, run of spaces or punctuation mark can go, and no
//! word can go with the punctuation after it, as a list's element goes with its comma.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::{ranges, sweep_text};
use std::ops::Range;

pub fn run(evaluator: &mut dyn Evaluator) {
    sweep_text(evaluator, |text| {
        ranges(text.chunk_by(|a, b| is_in_word(*a) || !is_in_word(*b)).map(<[u8]>::len))
    });
    sweep_text(evaluator, tokens);
}

pub fn is_in_word(letter: u8) -> bool {
    letter.is_ascii_alphanumeric() || letter == b'_'
}

pub fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    let go_together = |a: &u8, b: &u8| {
        (is_in_word(*a) && is_in_word(*b)) || (a.is_ascii_whitespace() && b.is_ascii_whitespace())
    };
    ranges(text.chunk_by(go_together).map(<[u8]>::len))
}
