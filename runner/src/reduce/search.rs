//! Searches for the smallest or largest number that still works.

use super::evaluator::Evaluator;
use super::sequence::Candidate;
use std::iter::successors;

/// Bisects between `good`, where `holds` is true, and `bad`, where it is assumed to be false. Returns a
/// number that holds, and whose neighbour on the side of `bad` does not.
pub fn bisect(mut good: u64, mut bad: u64, mut holds: impl FnMut(u64) -> bool) -> u64 {
    while good.abs_diff(bad) > 1 {
        let middle = good.midpoint(bad);
        *if holds(middle) { &mut good } else { &mut bad } = middle;
    }
    good
}

/// Lowers a number from `good` for as long as its candidate is accepted.
///
/// It ends when 0, 1, the half and the two numbers just below are all rejected. So a number that cannot
/// move costs five calls, and finding a threshold costs about its logarithm.
pub(super) fn lowest(evaluator: &mut dyn Evaluator, mut good: u64, candidate: impl Fn(u64) -> Candidate) {
    loop {
        let (start, half) = (good, good / 2);
        let probes = [0, 1, half, good.saturating_sub(1), good.saturating_sub(2)];
        let probes = probes.into_iter().filter(|probe| *probe < start);
        let Some(found @ 2..) = evaluator.first_of(probes, |probe| Some(candidate(probe))) else { return };
        let mut bad = if found > half { half } else { 1 };
        good = found;
        // A value that must stay near another can move only by one or two. One call finds that out.
        if let Some(near) = good.checked_sub(3).filter(|near| *near > bad && found > half) {
            let holds = evaluator.first(&mut [Some(candidate(near))].into_iter()).is_some();
            *if holds { &mut good } else { &mut bad } = near;
        }
        loop {
            // Small answers are the common ones, so the search squares before it halves.
            let above = |bad: u64| {
                let probe = bad.saturating_mul(bad).max(bad + 1).min(bad.midpoint(good));
                (bad < probe).then_some((bad, probe))
            };
            let probes = successors(above(bad), |(_, probe)| above(*probe));
            match evaluator.first_of(probes, |(_, probe)| Some(candidate(probe))) {
                Some(found) => (bad, good) = found,
                None => break,
            }
        }
    }
}

/// Applies the largest change, of up to `most`, whose candidate is accepted. If there is none, it costs
/// two calls.
pub(super) fn largest(evaluator: &mut dyn Evaluator, most: u64, candidate: impl Fn(u64) -> Candidate) {
    let probes = [most, 1].into_iter().filter(|amount| (1..=most).contains(amount));
    if evaluator.first_of(probes, |amount| Some(candidate(amount))).is_some_and(|amount| amount < most) {
        lowest(evaluator, most - 1, |left| candidate(most - left));
    }
}
