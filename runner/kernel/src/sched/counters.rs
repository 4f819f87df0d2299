//! Finds the counters of a process's loops: the words of its memory that move at a steady pace.

/// A counter moves by no more than this between two looks. It rules out the nanoseconds of a time, and random bits.
const LONGEST_STEP: i64 = 1 << 21;
/// A counter is not moved past this, so that adding to it does not overflow.
const HIGHEST: i64 = 1 << 30;

/// A 32-bit word, which may be the lower half of a longer one.
struct Counter {
    address: usize,
    value: i64,
    first_step: i64,
}

pub struct Counters {
    /// All memory at the first look, until the second.
    first: Option<Vec<u8>>,
    found: Vec<Counter>,
}

fn words(memory: &[u8]) -> impl Iterator<Item = i64> {
    memory.as_chunks().0.iter().map(|word| i64::from(u32::from_le_bytes(*word)))
}

fn word_at(memory: &[u8], address: usize) -> Option<i64> {
    words(memory.get(address..)?).next()
}

impl Counters {
    pub fn new(memory: &[u8]) -> Counters {
        Counters { first: Some(memory.to_vec()), found: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Keeps the words that have moved between half and twice as far as they first did.
    pub fn look(&mut self, memory: &[u8]) {
        if let Some(first) = self.first.take() {
            let moved = words(&first).zip(words(memory)).enumerate();
            self.found = moved
                .map(|(index, (before, value))| Counter {
                    address: 4 * index,
                    value,
                    first_step: value - before,
                })
                .filter(|it| (1..=LONGEST_STEP).contains(&it.first_step.abs()))
                .collect();
            return;
        }
        self.found.retain_mut(|counter| {
            let Some(value) = word_at(memory, counter.address) else { return false };
            let step = (value - std::mem::replace(&mut counter.value, value)) * counter.first_step.signum();
            2 * step >= counter.first_step.abs() && step <= 2 * counter.first_step.abs()
        });
    }

    /// Moves each counter as far as it would come in this many looks. One that counts down stops at 1, since its loop may
    /// ask for exactly 0.
    pub fn skip(&self, looks: u32, memory: &mut [u8]) {
        for Counter { address, first_step, .. } in &self.found {
            let Some(value) = word_at(memory, *address) else { continue };
            let moved = (value + first_step * i64::from(looks)).clamp(value.min(1), value.max(HIGHEST));
            memory[*address..][..4].copy_from_slice(&(moved as u32).to_le_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(words: [u32; 6]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn only_words_with_a_steady_pace_are_moved_and_none_wraps() {
        // Up, down, constant, with the leaping clock, to and fro, and in steps too long for a counter.
        let at = |n: u32| memory([100 * n, 5_000 - 10 * n, 7, 4_u32.pow(n), n % 2, n << 24]);
        let mut counters = Counters::new(&at(0));
        (1..=3).for_each(|n| counters.look(&at(n)));
        let mut now = at(3);
        counters.skip(10, &mut now);
        assert_eq!(now, memory([1_300, 4_870, 7, 64, 1, 3 << 24]));
        counters.skip(u32::MAX, &mut now);
        assert_eq!(now, memory([1 << 30, 1, 7, 64, 1, 3 << 24]));
    }
}
