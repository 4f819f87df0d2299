//! Deletes what brackets and quotes hold, from the outside in.
//!
//! Contract: when it finds nothing, no bracketed group can be emptied, lose its brackets, or take
//! the place of the group that holds it, and no element of a group, with all that nests in it, can go.

use super::sweep::sweep;
use crate::reduce::alphabet::Alphabet;
use crate::reduce::engine::Engine;
use crate::reduce::sequence::{ROOT, Sequence};
use std::ops::Range;

const BRACKETS: [[u8; 2]; 4] = [*b"()", *b"[]", *b"{}", *b"<>"];

/// The positions of two brackets or quotes that match.
type Group = [usize; 2];

pub fn run(engine: &mut dyn Engine) {
    let Some(alphabet) = engine.alphabet() else { return };
    if groups(&alphabet.spell(&engine.best())).is_empty() {
        return;
    }
    thin_out(engine, alphabet, None);
    let (mut known, mut all) = (engine.best(), groups(&alphabet.spell(&engine.best())));
    let mut index = 0;
    while index < all.len() && !engine.must_stop() {
        if !unwrap(engine, &all[index..]) {
            thin_out(engine, alphabet, Some(all[index][0]));
            index += 1;
        }
        if engine.best().len() != known.len() {
            known = engine.best();
            all = groups(&alphabet.spell(&known));
        }
    }
}

/// Tries the first of `groups` without its brackets, and each group right inside it in its place.
fn unwrap(engine: &mut dyn Engine, groups: &[Group]) -> bool {
    let (best, [open, close]) = (engine.best(), groups[0]);
    let inner = groups[1..].iter().take_while(|inner| inner[1] < close).scan(open, |end, [start, last]| {
        Some((start > end).then(|| *end = *last).map(|()| *start..last + 1))
    });
    let kept = std::iter::once(open + 1..close).chain(inner.flatten().take(super::MOST_FOR_PAIRS / 8));
    engine.first_of(kept, |kept| Some(best.without(&[open..kept.start, kept.end..close + 1], ROOT))).is_some()
}

/// Sweeps the elements of the group that opens at a position, or of the whole text.
fn thin_out(engine: &mut dyn Engine, alphabet: Alphabet, open: Option<usize>) {
    let elements = |best: &Sequence| {
        let text = alphabet.spell(best);
        let groups = groups(&text);
        match open.map(|open| groups.iter().find(|group| group[0] == open)) {
            Some(Some([open, close])) => elements(&text, &groups, open + 1..*close),
            Some(None) => Vec::new(),
            None => elements(&text, &groups, 0..text.len()),
        }
    };
    sweep(engine, elements, |best, run, _| {
        // The last element of a list has no comma, so the one before it goes in that one's place.
        let text = |position: usize| best.values.get(position).map(|value| alphabet.ascii(*value));
        let is_last =
            text(run.end - 1) != Some(b',') && BRACKETS.iter().any(|it| Some(it[1]) == text(run.end));
        let takes_comma = is_last && run.start > 0 && text(run.start - 1) == Some(b',');
        let run = run.start - usize::from(takes_comma)..run.end;
        Some(best.without(&[run], ROOT))
    });
}

/// Cuts `within` after each comma, semicolon and line break that is in no inner group.
fn elements(text: &[u8], groups: &[Group], within: Range<usize>) -> Vec<Range<usize>> {
    let (mut elements, mut start, mut position) = (Vec::new(), within.start, within.start);
    while position < within.end {
        if let Ok(index) = groups.binary_search_by_key(&position, |group| group[0]) {
            position = groups[index][1];
        }
        position += 1;
        if b",;\n".contains(&text[position - 1]) || position >= within.end {
            elements.push(std::mem::replace(&mut start, position)..position);
        }
    }
    elements
}

/// All groups, by where they open. They nest: a bracket or quote that matches nothing is a plain sign.
fn groups(text: &[u8]) -> Vec<Group> {
    let (mut groups, mut open, mut position) = (Vec::new(), Vec::<(u8, usize)>::new(), 0);
    while let Some(&letter) = text.get(position) {
        if let Some([_, closer]) = BRACKETS.iter().find(|pair| pair[0] == letter) {
            open.push((*closer, position));
        } else if letter == b'"' {
            if let Some(end) = closing_quote(text, position) {
                groups.push([position, end]);
                position = end;
            }
        } else if BRACKETS.iter().any(|pair| pair[1] == letter) {
            // A `<` is often a comparison.
            while letter != b'>' && open.last().is_some_and(|(closer, _)| *closer == b'>') {
                open.pop();
            }
            groups.extend(open.pop_if(|(closer, _)| *closer == letter).map(|(_, start)| [start, position]));
        }
        position += 1;
    }
    groups.sort_unstable();
    groups
}

fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut is_escaped = false;
    let mut line = (open + 1..text.len()).take_while(|position| text[*position] != b'\n');
    line.find(|position| {
        let ends = text[*position] == b'"' && !is_escaped;
        is_escaped = text[*position] == b'\\' && !is_escaped;
        ends
    })
}
