//! Sorts the changed lines of one source file into those that a run can go through, and those that no run shows.

use super::syntax::{Function, Syntax};
use similar::{Algorithm, DiffOp};
use std::collections::BTreeMap;
use std::ops::Range;

/// One changed line of the file as it is now.
pub struct Edit {
    pub line: u32,
    effect: Effect,
}

/// When an edit has an effect.
enum Effect {
    /// If its line runs or, where the line has no code, if its function does.
    WithLine(Function),
    /// If its function runs: it is a pattern, which is tried whichever arm is taken, or it removes something.
    WithFunction(Function),
    /// If its line runs. The file is not Rust, so no more is known.
    WithLineAlone,
    /// In ways that no run shows.
    Unseen,
}

/// What a run says of an edit.
#[derive(PartialEq, Eq)]
pub enum Seen {
    Ran,
    DidNotRun,
    Unknown,
}

impl Edit {
    /// `coded` has each line of the file that has code, and whether that ran.
    pub fn seen_in(&self, coded: &BTreeMap<u32, bool>) -> Seen {
        let own = coded.get(&self.line).copied();
        let has_run = |function: &Function| coded.range(function.lines.clone()).any(|(_, ran)| *ran);
        let (ran, matters_unrun) = match &self.effect {
            Effect::WithLine(function) => (own.unwrap_or_else(|| has_run(function)), function.matters_unrun),
            Effect::WithFunction(function) => (has_run(function), function.matters_unrun),
            Effect::WithLineAlone => (own == Some(true), own.is_none()),
            Effect::Unseen => (own == Some(true), true),
        };
        match (ran, matters_unrun) {
            (true, _) => Seen::Ran,
            (false, false) => Seen::DidNotRun,
            (false, true) => Seen::Unknown,
        }
    }
}

fn numbers(indices: Range<usize>) -> Range<u32> {
    indices.start as u32 + 1..indices.end as u32 + 1
}

/// The edits that make `new` of `old`. Line endings make no difference.
pub fn between(old: &str, new: &str, is_rust: bool) -> Vec<Edit> {
    let [old, new] = [old, new].map(|text| text.trim_start_matches('\u{feff}'));
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let mut syntax = is_rust.then(|| Syntax::of(old).zip(Syntax::of(new))).flatten();
    syntax.iter_mut().for_each(|(old, new)| new.compare_heads(old));
    let mut edits = Vec::new();
    for hunk in similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        let (removed, added) = (numbers(hunk.old_range()), numbers(hunk.new_range()));
        match &syntax {
            _ if matches!(hunk, DiffOp::Equal { .. }) => {}
            Some((old, new)) => edits.extend(in_rust(old, new, removed, added)),
            None => {
                let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("//");
                let lost = old_lines[hunk.old_range()].iter().copied().filter(is_code).count();
                let lines =
                    Vec::from_iter(added.clone().filter(|line| is_code(&new_lines[*line as usize - 1])));
                edits.extend(
                    (lost > lines.len()).then_some(Edit { line: added.start, effect: Effect::Unseen }),
                );
                edits.extend(lines.into_iter().map(|line| Edit { line, effect: Effect::WithLineAlone }));
            }
        }
    }
    edits
}

fn in_rust(old: &Syntax, new: &Syntax, removed: Range<u32>, added: Range<u32>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut add = |line, effect: fn(Function) -> Effect| {
        let before = edits.len();
        edits.extend(new.functions_at(line).map(|function| Edit { line, effect: effect(function.clone()) }));
        edits.extend((edits.len() == before).then_some(Edit { line, effect: Effect::Unseen }));
    };
    let patterns = |syntax: &Syntax, lines: &Range<u32>| {
        let within =
            syntax.patterns.iter().filter(|(at, _)| *at.start() < lines.end && *at.end() >= lines.start);
        Vec::from_iter(within.map(|(_, text)| text.clone()))
    };
    let lost = Vec::from_iter(removed.clone().filter(|line| old.is_code(*line)));
    let gained = Vec::from_iter(added.clone().filter(|line| new.is_code(*line)));
    let changes_flow = lost.len() > gained.len() || patterns(old, &removed) != patterns(new, &added);
    gained
        .iter()
        .for_each(|line| add(*line, if changes_flow { Effect::WithFunction } else { Effect::WithLine }));

    // Without a declaration or a method, other code can mean something else.
    let count = |syntax: &Syntax, name: &str| syntax.functions.iter().filter(|it| it.name == name).count();
    let is_kept = |function: &Function| count(new, &function.name) >= count(old, &function.name);
    let loses_item = lost.iter().any(|line| !old.functions_at(*line).any(is_kept));
    if gained.is_empty() && !lost.is_empty() && !loses_item {
        // The line that follows is in the same function, unless the function ended with what went.
        add(
            if new.functions_at(added.start).next().is_some() { added.start } else { added.start - 1 },
            Effect::WithFunction,
        );
    }
    edits.extend(loses_item.then_some(Edit { line: added.start, effect: Effect::Unseen }));
    edits
}
