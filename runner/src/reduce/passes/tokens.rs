//! Deletes runs of words with what follows them, and then runs of single tokens.
//!
//! Contract: when it finds nothing, no word, number, stretch of spaces or other sign can go, and no
//! word can go with the signs after it, as an element goes with its comma.

use super::sweep::{ranges, sweep_text};
use crate::reduce::engine::Engine;
use std::ops::Range;

pub fn run(engine: &mut dyn Engine) {
    sweep_text(engine, |text| {
        ranges(text.chunk_by(|a, b| is_in_word(*a) || !is_in_word(*b)).map(<[u8]>::len))
    });
    sweep_text(engine, tokens);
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
