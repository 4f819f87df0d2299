//! The passes, one a file, each with its contract at the top.
//!
//! A pass may assume nothing of the predicate. It only proposes candidates, as a function of the
//! best sequence and of which candidates held. It need not check them: the engine drops, without a
//! call, each that the generator refuses, that is no smaller, or that has been tried.

mod brackets;
mod counted;
mod delete;
mod duplicates;
mod hoist;
mod join;
mod lines;
mod lower;
mod names;
mod pairs;
mod partners;
mod renumber;
mod reorder;
mod reset;
mod shift;
mod sweep;
mod together;
mod tokens;
mod trade;
mod windows;
mod zero;
mod zigzag;

use super::engine::Engine;

pub type Pass = fn(&mut dyn Engine);

/// Passes that look at pairs leave a longer sequence or list alone.
const MOST_FOR_PAIRS: usize = 64;

/// For a list whose items can only stay or go, at the least cost.
pub const SINGLE_ITEMS: &[Pass] = &[delete::run];

/// For a list whose items can only stay or go.
pub const ITEMS: &[Pass] = &[delete::run, pairs::run];

/// For a program's input. In each list the passes that gain most for a call come first.
pub const INPUT: &[Pass] = &[
    lines::run,
    brackets::run,
    tokens::run,
    delete::run,
    windows::run,
    names::run,
    duplicates::run,
    lower::run,
    zigzag::run,
    counted::run,
    pairs::run,
    reorder::run,
];

/// For what a generator reads.
pub const GENERATED: &[Pass] = &[
    hoist::run,
    counted::run,
    delete::run,
    join::run,
    zero::run,
    duplicates::run,
    lower::run,
    zigzag::run,
    reorder::run,
    shift::run,
    together::run,
    reset::run,
    renumber::run,
    pairs::run,
    trade::run,
    windows::run,
];
