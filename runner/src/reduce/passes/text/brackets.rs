//! Deletes what brackets and quotes hold, from the outside in.
//!
//! Contract: when it finds nothing, no bracketed group can be emptied, lose its brackets, or take
//! the place of the group that holds it, and no element of a group, with all that nests in it, can go.

use crate::reduce::alphabet::Alphabet;
use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::sweep;
use crate::reduce::sequence::{ROOT, Sequence};
use std::ops::Range;

const BRACKETS: [[u8; 2]; 4] = [*b"()", *b"[]", *b"{}", *b"<>"];

/// How many inner groups are tried in the place of one group. A long list would cost a call for each
/// element, and deleting elements shortens it more cheaply.
const MOST_HOISTED: usize = 8;

/// The positions of two brackets or quotes that match.
type Group = [usize; 2];

pub fn run(evaluator: &mut dyn Evaluator) {
    let Some(alphabet) = evaluator.alphabet() else { return };
    if groups(&alphabet.to_ascii(&evaluator.best())).is_empty() {
        return;
    }
    delete_elements(evaluator, alphabet, None);
    let (mut known, mut all) = (evaluator.best(), groups(&alphabet.to_ascii(&evaluator.best())));
    let mut index = 0;
    while index < all.len() && !evaluator.must_stop() {
        if !unwrap(evaluator, &all[index..]) {
            delete_elements(evaluator, alphabet, Some(all[index][0]));
            index += 1;
        }
        if evaluator.best().len() != known.len() {
            known = evaluator.best();
            all = groups(&alphabet.to_ascii(&known));
        }
    }
}

/// Tries to remove the brackets of `groups[0]`, or to replace it with a group directly inside it.
fn unwrap(evaluator: &mut dyn Evaluator, groups: &[Group]) -> bool {
    let (best, [open, close]) = (evaluator.best(), groups[0]);
    let inner = groups[1..].iter().take_while(|inner| inner[1] < close).scan(open, |end, [start, last]| {
        Some((start > end).then(|| *end = *last).map(|()| *start..last + 1))
    });
    let kept = std::iter::once(open + 1..close).chain(inner.flatten().take(MOST_HOISTED));
    evaluator
        .first_of(kept, |kept| Some(best.without(&[open..kept.start, kept.end..close + 1], ROOT)))
        .is_some()
}

/// Deletes elements of the group that opens at position `open`, or of the whole text.
fn delete_elements(evaluator: &mut dyn Evaluator, alphabet: Alphabet, open: Option<usize>) {
    let elements = |best: &Sequence| {
        let text = alphabet.to_ascii(best);
        let groups = groups(&text);
        match open.map(|open| groups.iter().find(|group| group[0] == open)) {
            Some(Some([open, close])) => elements(&text, &groups, open + 1..*close),
            Some(None) => Vec::new(),
            None => elements(&text, &groups, 0..text.len()),
        }
    };
    sweep(evaluator, elements, |best, run, _| {
        // The last element of a list has no comma after it, so the comma before it is deleted instead.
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

/// All groups, sorted by where they open. A bracket or quote without a partner is an ordinary character.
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
