//! Switches aimed at addresses that two threads share.
//!
//! Most points of a run are a thread's own business, and a switch there changes nothing. Each shared
//! address keeps only a few of its points, so a busy lock cannot drown a quiet one.

use super::Strategy;
use crate::choice::thread_of;
use crate::factors::schedule::{Answer, POINT};
use crate::profile::Sample;
use crate::stream::Rng;
use crate::{Deviation, Oracle, SamplerInput, Span};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// Of one thread's points at one address, this many are kept from each end.
const EACH_END: usize = 6;
const MOST_ADDRESSES: usize = 4_096;
/// A thread that the run left unfinished is taken to have this many more points.
const UNSEEN_POINTS: u64 = 12;
const MOST_AIMED: usize = 256;
/// Of the addresses that the first thread comes to once it is alone, this many count as shared.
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
    late: usize,
}

impl SharedAddresses {
    /// Stands for the address of a point at the edge of a thread's life, which is always worth a switch.
    pub const LIFE: u64 = 1;
    /// Stands for the address of a file call.
    pub const FILES: u64 = 2;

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

    /// The same once all other threads have ended. A switch here changes nothing, but had one of them
    /// been slower, the two could have met at this address.
    pub fn note_alone(&mut self, address: u64, writes: bool, point: u64) {
        let Some(uses) = self.uses.get_mut(&address).filter(|_| self.late < MOST_LATE) else { return };
        if let Entry::Vacant(entry) = uses.by_thread.entry(thread_of(point)) {
            entry.insert(Vec::new());
            self.late += 1;
        }
        uses.is_written |= writes;
    }

    /// Puts the points worth a switch into the profile, those of the quietest addresses first.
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

/// A point at which two threads meet or, now and then, any point.
pub fn any_point(rng: &mut Rng, input: SamplerInput) -> Option<u64> {
    if rng.one_in(8) {
        let points = rng.pick(&input.profile.threads(POINT))?.clone();
        return Some(points.start + rng.below(points.end - points.start));
    }
    Some(rng.pick(input.profile.samples(POINT))?.occurrence)
}

/// The first few points at which two threads meet, in any order.
pub fn shuffled_points(rng: &mut Rng, input: SamplerInput, most: usize) -> Vec<u64> {
    let mut points =
        Vec::from_iter(input.profile.samples(POINT).iter().take(most).map(|point| point.occurrence));
    points.sort_by_cached_key(|_| rng.seed());
    points
}

pub struct Aim;

fn preempt(point: u64, to: Option<u32>) -> Deviation {
    Deviation::new(Answer::Preempt { to }, Span::at(point))
}

impl Strategy for Aim {
    fn weight(&self, input: SamplerInput) -> u64 {
        if input.profile.samples(POINT).is_empty() { 0 } else { 5 }
    }

    /// Each point alone, in any order, since a slow test may get no further than the first few.
    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        shuffled_points(rng, input, MOST_AIMED).into_iter().map(|point| vec![preempt(point, None)]).collect()
    }

    /// A chain of switches. Each goes to the thread of the next, often for the same address.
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
