//! The passes, one a file, each with its contract at the top.
//!
//! A pass may assume nothing of the predicate. It only proposes candidates, as a function of the
//! best sequence and of which candidates held. It need not check them: the evaluator drops, without a
//! call, each that the generator refuses, that is no smaller, or that has been tried.

mod deletion;
mod limits;
mod sweep;
mod text;
mod values;

use super::evaluator::Evaluator;
use deletion::{counted, delete, hoist, join, pairs, renumber, trade, windows};
use text::{brackets, lines, names, tokens};
use values::{duplicates, lower, reorder, reset, shift, together, zero, zigzag};

pub type Pass = fn(&mut dyn Evaluator);

/// The cheapest passes for a list whose items can only be kept or deleted.
pub const SINGLE_ITEMS: &[Pass] = &[delete::run];

/// The same, with pairs of items deleted together too.
pub const ITEMS: &[Pass] = &[delete::run, pairs::run];

/// For a program's input. Here and below, the passes that gain most for each call come first.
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
