//! Finds the accesses of a baseline run that come first only because another thread sleeps.
//!
//! A test that sleeps to wait for a thread or a task relies on such a head start. No switch can take it away, since the sleeper is
//! not ready, and few stalls do: one of a pool's workers that is held up anywhere else leaves the work to the next.

use super::by_address::entry_of;
use crate::Oracle;
use crate::answers::schedule::{HEAD_START, thread_at};
use crate::oracle::profile::Sample;
use std::collections::BTreeMap;

/// An address keeps this many head starts. Later ones are usually turns of a loop.
const MOST_AT_ADDRESS: usize = 4;

/// What one thread did at an address while no time passed.
struct Burst {
    /// The time that had passed in sleeps before it.
    slept: u64,
    first_point: u64,
    last_point: u64,
    writes: bool,
}

#[derive(Default)]
struct Address {
    /// Each thread's latest, until another thread follows it.
    bursts: BTreeMap<u32, Burst>,
    /// By point: for how long it was ahead.
    head_starts: BTreeMap<u64, u64>,
    accesses: u64,
}

#[derive(Default)]
pub struct HeadStarts {
    addresses: BTreeMap<u64, Address>,
    slept: u64,
}

impl HeadStarts {
    /// No thread has been ready for this many nanoseconds.
    pub fn note_sleep(&mut self, nanos: u64) {
        self.slept = self.slept.saturating_add(nanos);
    }

    /// The thread of `point` touches `address` there.
    pub fn note(&mut self, address: u64, writes: bool, point: u64) {
        let (thread, slept) = (thread_at(point), self.slept);
        let Some(Address { bursts, head_starts, accesses }) = entry_of(&mut self.addresses, address) else {
            return;
        };
        *accesses += 1;
        let is_ahead =
            |other: &u32, it: &mut Burst| *other != thread && it.slept < slept && (writes || it.writes);
        for (_, burst) in bursts.extract_if(.., is_ahead) {
            if head_starts.len() < MOST_AT_ADDRESS {
                head_starts.extend([burst.first_point, burst.last_point].map(|at| (at, slept - burst.slept)));
            }
        }
        match bursts.get_mut(&thread).filter(|burst| burst.slept == slept) {
            Some(burst) => (burst.last_point, burst.writes) = (point, burst.writes || writes),
            None => _ = bursts.insert(thread, Burst { slept, first_point: point, last_point: point, writes }),
        }
    }

    /// Stores them in the profile, those of the least used addresses first.
    pub fn report(self, oracle: &mut Oracle) {
        let mut addresses = Vec::from_iter(self.addresses.into_values());
        addresses.sort_by_key(|address| address.accesses);
        for (occurrence, detail) in addresses.into_iter().flat_map(|address| address.head_starts) {
            oracle.sample(HEAD_START, Sample { occurrence, detail });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Trace, World};

    #[test]
    fn only_a_conflict_with_another_thread_across_a_sleep_is_a_head_start() {
        let (mut found, worker, test) = (HeadStarts::default(), 1 << 32, 2 << 32);
        let (flag, constant, own, met_at_once) = (0x10, 0x20, 0x30, 0x40);
        (0..3).for_each(|point| found.note(flag, true, worker + point));
        found.note(constant, false, worker + 3);
        found.note(own, true, worker + 4);
        found.note_sleep(5);
        found.note(flag, false, test);
        found.note(constant, false, test + 1);
        found.note(own, true, worker + 5);
        found.note(met_at_once, true, worker + 6);
        found.note(met_at_once, true, test + 2);
        let mut oracle = Oracle::new("test", World::BASELINE, Trace::Nothing);
        found.report(&mut oracle);
        let profile = oracle.finish().0;
        let samples = Vec::from_iter(profile.samples(HEAD_START).iter().map(|it| (it.occurrence, it.detail)));
        assert_eq!(samples, [(worker, 5), (worker + 2, 5)]);
    }
}
