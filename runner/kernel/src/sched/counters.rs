//! Finds the counters of a process's loops, which are the words of its memory that move at a steady pace, and moves them on.

use std::collections::BTreeMap;

/// A counter moves by no more than this between two looks. It rules out the nanoseconds of a time, and random bits.
const LONGEST_STEP: i64 = 1 << 21;
/// A counter is not moved past this, so that adding to it does not overflow.
const HIGHEST: i64 = 1 << 30;
/// The bound of a counter, such as the end of a slice or a capacity, is looked for this many bytes to each side of it.
const NEAR: usize = 32;

/// A 32-bit word, which may be the lower half of a longer one.
struct Counter {
    value: i64,
    /// How far it moved between the first two looks.
    step: i64,
    /// How many such steps it has been moved on by.
    skipped: i64,
}

pub struct Counters {
    /// All memory at the first look, until the second.
    first: Option<Vec<u8>>,
    by_address: BTreeMap<usize, Counter>,
}

fn words(memory: &[u8]) -> impl Iterator<Item = i64> {
    memory.as_chunks().0.iter().map(|word| i64::from(u32::from_le_bytes(*word)))
}

fn word_at(memory: &[u8], address: usize) -> Option<i64> {
    words(memory.get(address..)?).next()
}

impl Counters {
    pub fn new(memory: &[u8]) -> Counters {
        Counters { first: Some(memory.to_vec()), by_address: BTreeMap::new() }
    }

    /// Keeps the words that have moved between half and twice as far as they first did.
    pub fn look(&mut self, memory: &[u8]) {
        if let Some(first) = self.first.take() {
            let pairs = words(&first).zip(words(memory)).enumerate();
            self.by_address = pairs
                .map(|(index, (before, value))| {
                    (4 * index, Counter { value, step: value - before, skipped: 0 })
                })
                .filter(|(_, it)| (1..=LONGEST_STEP).contains(&it.step.abs()))
                .collect();
            return;
        }
        self.by_address.retain(|address, counter| {
            let Some(value) = word_at(memory, *address) else { return false };
            let moved = (value - std::mem::replace(&mut counter.value, value)) * counter.step.signum();
            2 * moved >= counter.step.abs() && moved <= 2 * counter.step.abs()
        });
    }

    /// Whether some counter has yet to skip this many steps.
    pub fn are_behind(&self, steps: u32) -> bool {
        self.by_address.values().any(|it| it.skipped < steps.into())
    }

    /// Moves each counter on until it has skipped this many steps in all.
    ///
    /// A loop may end only where its counter is exactly zero, one of the code's `constants`, or a word beside it. So a counter
    /// stops short of those, and the guest itself takes it past.
    pub fn skip(&mut self, steps: u32, constants: &[u32], memory: &mut [u8]) {
        for address in Vec::from_iter(self.by_address.keys().copied()) {
            let near = (address.saturating_sub(NEAR)..=address + NEAR).step_by(4);
            let beside =
                near.filter(|at| !self.by_address.contains_key(at)).filter_map(|at| word_at(memory, at));
            let bounds = Vec::from_iter(beside.chain(constants.iter().map(|it| i64::from(*it))).chain([0]));
            let (Some(counter), Some(value)) = (self.by_address.get_mut(&address), word_at(memory, address))
            else {
                continue;
            };
            let ahead = bounds.into_iter().map(|bound| (bound - value) * counter.step.signum());
            let room = ahead
                .filter(|distance| *distance >= 0)
                .min()
                .map_or(i64::MAX, |it| (it - 1) / counter.step.abs());
            let count = (i64::from(steps) - counter.skipped).min(room).max(0);
            counter.skipped += count;
            let below_highest =
                if counter.step > 0 { (HIGHEST - value).max(0) / counter.step } else { count };
            let moved = value + counter.step * count.min(below_highest);
            memory[address..][..4].copy_from_slice(&(moved as u32).to_le_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counters after four looks at the words that `at` gives, and the memory at the last.
    fn found<const N: usize>(at: impl Fn(u32) -> [u32; N]) -> (Counters, Vec<u8>) {
        let memory = |look| Vec::from_iter(at(look).iter().flat_map(|word| word.to_le_bytes()));
        let mut counters = Counters::new(&memory(0));
        (1..=3).for_each(|look| counters.look(&memory(look)));
        (counters, memory(3))
    }

    #[test]
    fn only_words_with_a_steady_pace_are_moved_and_none_wraps() {
        // Up, down, constant, with the leaping clock, to and fro, and in steps too long for a counter.
        let (mut counters, mut memory) =
            found(|n| [100 * n, 5_000 - 10 * n, 7, 4_u32.pow(n), n % 2, u32::MAX - (n << 24)]);
        counters.skip(10, &[], &mut memory);
        assert!(words(&memory).take(5).eq([1_300, 4_870, 7, 64, 1]));
        assert!(!counters.are_behind(10));
        counters.skip(u32::MAX, &[], &mut memory);
        assert!(words(&memory).take(2).eq([HIGHEST / 100 * 100, 70]));
    }

    #[test]
    fn a_counter_stops_short_of_a_word_beside_it_and_of_a_constant() {
        for (constants, stop) in [(&[][..], 8_900), (&[20, 5_000], 4_900)] {
            let (mut counters, mut memory) = found(|n| [100 * n, 9_000]);
            counters.skip(1_000, constants, &mut memory);
            assert!(words(&memory).eq([stop, 9_000]));
            assert!(counters.are_behind(1_000));
        }
    }
}
