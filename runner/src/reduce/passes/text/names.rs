//! Shortens a word everywhere that it occurs.
//!
//! Contract: when it finds nothing, no repeated word can lose a letter in all its occurrences, or become
//! a single letter. So a name gets short even if it must match its uses.

use super::tokens::{is_in_word, tokens};
use crate::reduce::evaluator::Evaluator;
use crate::reduce::sequence::{ROOT, Sequence};
use std::collections::BTreeMap;
use std::ops::Range;

pub fn run(evaluator: &mut dyn Evaluator) {
    while shorten_one(evaluator) {}
}

fn shorten_one(evaluator: &mut dyn Evaluator) -> bool {
    let (best, Some(alphabet)) = (evaluator.best(), evaluator.alphabet()) else { return false };
    let words = repeated(&best, &alphabet.to_ascii(&best));
    // Keeping one letter comes first, since it gains most.
    let cuts = [true, false].into_iter().flat_map(|keeps| {
        words.iter().flat_map(move |places| (0..places[0].len()).map(move |letter| (places, letter, keeps)))
    });
    let cut = |(places, letter, keeps): (&Vec<Range<usize>>, usize, bool)| {
        let gone = places.iter().flat_map(|Range { start, end }| match start + letter {
            at if keeps => [*start..at, at + 1..*end],
            at => [at..at + 1, *end..*end],
        });
        Some(best.without(&Vec::from_iter(gone), ROOT))
    };
    evaluator.first_of(cuts, cut).is_some()
}

/// The occurrences of each word that has several letters and occurs more than once.
fn repeated(best: &Sequence, text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let mut words: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for token in tokens(text).into_iter().filter(|token| token.len() > 1 && is_in_word(text[token.start])) {
        words.entry(&best.values[token.clone()]).or_default().push(token);
    }
    words.into_values().filter(|places| places.len() > 1).collect()
}
