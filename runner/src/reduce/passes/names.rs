//! Shortens a word in every place where it stands.
//!
//! Contract: when it finds nothing, no word that stands more than once can lose a letter in all its
//! places, or become a single letter. So a name that must match its uses does not stay long.

use super::tokens::{is_in_word, tokens};
use crate::reduce::engine::Engine;
use crate::reduce::sequence::{ROOT, Sequence};
use std::collections::BTreeMap;
use std::ops::Range;

pub fn run(engine: &mut dyn Engine) {
    while shorten_one(engine) {}
}

fn shorten_one(engine: &mut dyn Engine) -> bool {
    let (best, Some(alphabet)) = (engine.best(), engine.alphabet()) else { return false };
    let words = repeated(&best, &alphabet.spell(&best));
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
    engine.first_of(cuts, cut).is_some()
}

/// The places of each word of several letters that has more than one.
fn repeated(best: &Sequence, text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let mut words: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for token in tokens(text).into_iter().filter(|token| token.len() > 1 && is_in_word(text[token.start])) {
        words.entry(&best.values[token.clone()]).or_default().push(token);
    }
    words.into_values().filter(|places| places.len() > 1).collect()
}
