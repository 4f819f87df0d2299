//! Finds the scheduling points of a baseline run at which a switch could matter.
//!
//! At most points a thread touches only its own data, and a switch there changes nothing. Each shared address keeps
//! only a few of its points, so that a busy lock cannot crowd out a quiet one. Likewise only a few of a pool's workers
//! keep theirs.

use super::by_address::entry_of;
use crate::Oracle;
use crate::answers::schedule::{POINT, thread_at};
use crate::oracle::profile::Sample;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// Of one thread's points at one address, this many are kept from the start and from the end. Those
/// between are usually turns of a loop, and add nothing new.
const EACH_END: usize = 6;
/// A thread that had not finished when the run ended is assumed to have this many more points, since it
/// may get further in another schedule. It is as many as one address keeps.
const UNSEEN_POINTS: u64 = 12;
/// How many addresses [`SharedAddresses::note_alone`] may make shared. The first few are where a test
/// reads its threads' results, and the rest is mostly cleanup.
const MOST_LATE: usize = 8;

/// Of the threads that use the same common addresses, the first this many keep their points, and the last one does.
const FIRST_OF_A_KIND: usize = 3;

#[derive(Default)]
struct Uses {
    is_written: bool,
    by_thread: BTreeMap<u32, Vec<u64>>,
}

/// Which thread touched which address at which point, in a baseline run.
#[derive(Default)]
pub struct SharedAddresses {
    uses: BTreeMap<u64, Uses>,
    late_addresses: usize,
    /// The order in which the threads came to their first points.
    ranks: BTreeMap<u32, u64>,
}

impl SharedAddresses {
    /// The pseudo-address of the points at which a thread starts or ends. A switch there can always
    /// matter.
    pub const LIFE: u64 = 1;
    /// The pseudo-address of every system call on a file.
    pub const FILES: u64 = 2;

    /// Records that the thread of `point` touches `address` there.
    pub fn note(&mut self, address: u64, writes: bool, point: u64) {
        let Some(uses) = entry_of(&mut self.uses, address) else { return };
        let rank = self.ranks.len() as u64;
        self.ranks.entry(thread_at(point)).or_insert(rank);
        uses.is_written |= writes;
        let points = uses.by_thread.entry(thread_at(point)).or_default();
        if points.len() == 2 * EACH_END {
            points.remove(EACH_END);
        }
        points.push(point);
    }

    /// Like [`SharedAddresses::note`], for when all other threads have ended. A switch here changes
    /// nothing, so the point is not kept. But a slower thread could have met this one here, so the
    /// address is shared.
    pub fn note_alone(&mut self, address: u64, writes: bool, point: u64) {
        let Some(uses) = self.uses.get_mut(&address).filter(|_| self.late_addresses < MOST_LATE) else {
            return;
        };
        if let Entry::Vacant(entry) = uses.by_thread.entry(thread_at(point)) {
            entry.insert(Vec::new());
            self.late_addresses += 1;
        }
        uses.is_written |= writes;
    }

    /// The threads that do what several others do, as most workers of a pool. An address of only two threads is left out of
    /// that comparison, since each thread has some that it shares with its parent alone.
    fn redundant_threads(&self) -> BTreeSet<u32> {
        let mut used: BTreeMap<u32, (u64, Vec<u64>)> = BTreeMap::new();
        for (address, uses) in self.uses.iter().filter(|(_, uses)| uses.by_thread.len() > 2) {
            for thread in uses.by_thread.keys().filter(|thread| **thread != 0) {
                let rank = self.ranks.get(thread).copied().unwrap_or(u64::MAX);
                used.entry(*thread).or_insert((rank, Vec::new())).1.push(*address);
            }
        }
        let mut kinds: BTreeMap<Vec<u64>, BTreeSet<(u64, u32)>> = BTreeMap::new();
        for (thread, (rank, addresses)) in used.into_iter().filter(|(_, (_, all))| all != &[Self::LIFE]) {
            kinds.entry(addresses).or_default().insert((rank, thread));
        }
        let middle = |kind: BTreeSet<(u64, u32)>| kind.into_iter().skip(FIRST_OF_A_KIND).rev().skip(1);
        kinds.into_values().flat_map(middle).map(|(_, thread)| thread).collect()
    }

    /// Stores the points at which a switch could matter in the profile, those of the least used addresses
    /// first.
    pub fn report(mut self, oracle: &mut Oracle, unfinished: impl Iterator<Item = u32>) {
        let redundant = self.redundant_threads();
        for uses in self.uses.values_mut() {
            uses.by_thread.retain(|thread, _| !redundant.contains(thread));
        }
        let is_shared = |(address, uses): &(u64, Uses)| {
            *address == SharedAddresses::LIFE || (uses.is_written && uses.by_thread.len() > 1)
        };
        let points =
            |(address, uses): (u64, Uses)| (address, Vec::from_iter(uses.by_thread.into_values().flatten()));
        let mut shared: Vec<_> = self.uses.into_iter().filter(is_shared).map(points).collect();
        for thread in unfinished.filter(|thread| !redundant.contains(thread)) {
            let next = oracle.next_occurrence(POINT, thread);
            shared.push((SharedAddresses::LIFE, Vec::from_iter(next..next + UNSEEN_POINTS)));
        }
        shared.sort_by_key(|(_, points)| points.len());
        for (address, points) in shared {
            points
                .into_iter()
                .for_each(|occurrence| oracle.sample(POINT, Sample { occurrence, detail: address }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Trace, World};

    #[test]
    fn a_pool_keeps_the_points_of_a_few_workers_and_a_lone_thread_keeps_its_own() {
        let (mut shared, queue, log) = (SharedAddresses::default(), 0x100, 0x200);
        // Names are scrambled, so they are not in the order of running.
        for worker in (10..110_u64).rev() {
            shared.note(queue, true, worker << 32);
            shared.note(log, true, worker << 32 | 1);
        }
        shared.note(log, false, 50_000 << 32);
        let mut oracle = Oracle::new("test", World::BASELINE, Trace::Nothing);
        shared.report(&mut oracle, [60].into_iter());
        let threads = oracle.finish().0.samples(POINT).iter().map(|it| thread_at(it.occurrence)).collect();
        assert_eq!(BTreeSet::from([10, 107, 108, 109, 50_000]), threads);
    }
}
