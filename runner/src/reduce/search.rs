//! Searches over one number.

use super::engine::Engine;
use super::sequence::Candidate;
use std::iter::successors;

/// Walks from `good`, where `holds` is true, towards `bad`, where it is taken to be false, and
/// gives a number that holds while its neighbour on the side of `bad` does not.
pub fn edge(mut good: u64, mut bad: u64, mut holds: impl FnMut(u64) -> bool) -> u64 {
    while good.abs_diff(bad) > 1 {
        let middle = good.midpoint(bad);
        *if holds(middle) { &mut good } else { &mut bad } = middle;
    }
    good
}

/// Takes a number down from `good` for as long as its candidate holds.
///
/// It ends where 0, 1, the half and the two numbers just below all fail. So a number that cannot
/// move costs five calls, and a threshold about its logarithm.
pub(super) fn lowest(engine: &mut dyn Engine, mut good: u64, candidate: impl Fn(u64) -> Candidate) {
    loop {
        let (start, half) = (good, good / 2);
        let probes = [0, 1, half, good.saturating_sub(1), good.saturating_sub(2)];
        let probes = probes.into_iter().filter(|probe| *probe < start);
        let Some(found @ 2..) = engine.first_of(probes, |probe| Some(candidate(probe))) else { return };
        let mut bad = if found > half { half } else { 1 };
        good = found;
        // A value that is held near another can move only a step or two, which one call shows.
        if let Some(near) = good.checked_sub(3).filter(|near| *near > bad && found > half) {
            let holds = engine.first(&mut [Some(candidate(near))].into_iter()).is_some();
            *if holds { &mut good } else { &mut bad } = near;
        }
        loop {
            // Small answers are the common ones, so the search squares before it halves.
            let above = |bad: u64| {
                let probe = bad.saturating_mul(bad).max(bad + 1).min(bad.midpoint(good));
                (bad < probe).then_some((bad, probe))
            };
            let probes = successors(above(bad), |(_, probe)| above(*probe));
            match engine.first_of(probes, |(_, probe)| Some(candidate(probe))) {
                Some(found) => (bad, good) = found,
                None => break,
            }
        }
    }
}

/// Makes a change of up to `most` steps, as large as holds. One that cannot move costs two calls.
pub(super) fn largest(engine: &mut dyn Engine, most: u64, candidate: impl Fn(u64) -> Candidate) {
    let probes = [most, 1].into_iter().filter(|amount| (1..=most).contains(amount));
    if engine.first_of(probes, |amount| Some(candidate(amount))).is_some_and(|amount| amount < most) {
        lowest(engine, most - 1, |left| candidate(most - left));
    }
}
