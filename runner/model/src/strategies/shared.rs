//! Switches threads at the addresses that two of them share.
//!
//! At most scheduling points a thread touches only its own data, and a switch there changes nothing. Each
//! shared address keeps only a few of its points, so that a busy lock cannot crowd out a quiet one.

use super::strategy::Strategy;
use crate::answers::schedule::{Answer, POINT};
use crate::choice::thread_of;
use crate::oracle::profile::Sample;
use crate::stream::Rng;
use crate::{Deviation, Oracle, SamplerInput, Span};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// Of one thread's points at one address, this many are kept from the start and from the end. Those
/// between are usually turns of a loop, and add nothing new.
const EACH_END: usize = 6;
/// Bounds the memory of a run that touches ever new addresses.
const MOST_ADDRESSES: usize = 4_096;
/// A thread that had not finished when the run ended is assumed to have this many more points, since it
/// may get further in another schedule. It is as many as one address keeps.
const UNSEEN_POINTS: u64 = 12;
/// How many points get an aimed world each. Beyond that, random chains of switches should get their turn.
const MOST_AIMED: usize = 256;
/// How many addresses [`SharedAddresses::note_alone`] may make shared. The first few are where a test
/// reads its threads' results, and the rest is mostly cleanup.
const MOST_LATE: usize = 8;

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
}

impl SharedAddresses {
    /// The pseudo-address of the points at which a thread starts or ends. A switch there can always
    /// matter.
    pub const LIFE: u64 = 1;
    /// The pseudo-address of every system call on a file.
    pub const FILES: u64 = 2;

    /// Records that the thread of `point` touches `address` there.
    pub fn note(&mut self, address: u64, writes: bool, point: u64) {
        if self.uses.len() >= MOST_ADDRESSES && !self.uses.contains_key(&address) {
            return;
        }
        let uses = self.uses.entry(address).or_default();
        uses.is_written |= writes;
        let points = uses.by_thread.entry(thread_of(point)).or_default();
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
        if let Entry::Vacant(entry) = uses.by_thread.entry(thread_of(point)) {
            entry.insert(Vec::new());
            self.late_addresses += 1;
        }
        uses.is_written |= writes;
    }

    /// Stores the points at which a switch could matter in the profile, those of the least used addresses
    /// first.
    pub fn report(self, oracle: &mut Oracle, unfinished: impl Iterator<Item = u32>) {
        let is_shared = |(address, uses): &(u64, Uses)| {
            *address == SharedAddresses::LIFE || (uses.is_written && uses.by_thread.len() > 1)
        };
        let points =
            |(address, uses): (u64, Uses)| (address, Vec::from_iter(uses.by_thread.into_values().flatten()));
        let mut shared: Vec<_> = self.uses.into_iter().filter(is_shared).map(points).collect();
        for thread in unfinished {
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

/// Usually a point at a shared address. One time in eight it is any point, since the baseline run may not
/// have shown all sharing.
pub fn any_point(rng: &mut Rng, input: SamplerInput) -> Option<u64> {
    if rng.one_in(8) {
        let points = rng.pick(&input.profile.threads(POINT))?.clone();
        return Some(points.start + rng.below(points.end - points.start));
    }
    Some(rng.pick(input.profile.samples(POINT))?.occurrence)
}

/// The first `most` points at shared addresses, shuffled.
pub fn shuffled_points(rng: &mut Rng, input: SamplerInput, most: usize) -> Vec<u64> {
    let mut points =
        Vec::from_iter(input.profile.samples(POINT).iter().take(most).map(|point| point.occurrence));
    points.sort_by_cached_key(|_| rng.seed());
    points
}

/// The strategy that switches threads at the points of [`SharedAddresses`].
pub struct SharedSwitches;

fn preempt(point: u64, to: Option<u32>) -> Deviation {
    Deviation::new(Answer::Preempt { to }, Span::at(point))
}

impl Strategy for SharedSwitches {
    // The highest weight, since these switches go straight to where threads interact.
    fn weight(&self, input: SamplerInput) -> u64 {
        if input.profile.samples(POINT).is_empty() { 0 } else { 5 }
    }

    /// One world for each point. They are shuffled, since a slow test may try only the first few.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        shuffled_points(rng, input, MOST_AIMED).into_iter().map(|point| vec![preempt(point, None)]).collect()
    }

    /// A chain of two to four switches. Each hands over to the thread in which the next one happens, and
    /// half of the time the next one is at the same address.
    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let samples = input.profile.samples(POINT);
        let length = 2 + rng.below(2) * rng.below(3);
        let mut here = rng.pick(samples);
        for step in 1..=length {
            let Some(point) = here else { return };
            let same_address = rng.one_in(2);
            let meets = |other: &&Sample| {
                thread_of(other.occurrence) != thread_of(point.occurrence)
                    && (!same_address || other.detail == point.detail)
            };
            let count = samples.iter().filter(meets).count() as u64;
            here = samples.iter().filter(meets).nth(rng.below(count) as usize);
            let to = here.filter(|_| step < length).map(|next| thread_of(next.occurrence));
            world.push(preempt(point.occurrence, to));
        }
    }
}
