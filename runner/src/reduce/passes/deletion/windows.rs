//! Deletes a few neighbouring values of a flat sequence at once, wherever they start.
//!
//! Contract: when it finds nothing, no run of up to eight values can go, such as a record of fixed
//! width. Wider records are tried in the sizes that are common.

use crate::reduce::evaluator::Evaluator;
use crate::reduce::passes::sweep::sweep;
use crate::reduce::sequence::{ROOT, Sequence};

/// The widths to try, starting with those of the usual integer types.
const WIDTHS: [usize; 11] = [4, 2, 8, 3, 5, 6, 7, 12, 16, 32, 64];

pub fn run(evaluator: &mut dyn Evaluator) {
    if !evaluator.best().is_flat() {
        return;
    }
    for width in WIDTHS {
        // The windows that start at each offset lie end to end, so that runs of records go at once.
        for offset in 0..if width <= 8 { width } else { 1 } {
            let windows = |best: &Sequence| {
                let starts = (offset..(best.len() + 1).saturating_sub(width)).step_by(width);
                starts.map(|start| start..start + width).collect()
            };
            sweep(evaluator, windows, |best, run, _| Some(best.without(&[run], ROOT)));
        }
    }
}
