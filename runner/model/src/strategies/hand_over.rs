//! Switches from one thread straight to a certain other one.
//!
//! A plain switch runs the thread that has been ready longest. Among many threads that is seldom the one that would see
//! a half-done change, and it may well finish the change first.

use super::shared::preempt;
use super::strategy::{Strategy, has_many_threads};
use crate::answers::schedule::{POINT, is_racy, thread_at};
use crate::stream::Rng;
use crate::{Deviation, SamplerInput, SharedAddresses};
use std::collections::BTreeSet;

/// How many pairs of a point and a thread get a world each. Beyond that, random chains of switches get their turn.
const MOST_AIMED: usize = 512;

pub struct HandOver;

impl Strategy for HandOver {
    fn weight(&self, input: SamplerInput) -> u64 {
        (has_many_threads(input) && !input.profile.samples(POINT).is_empty()).into()
    }

    fn aimed(&self, rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let samples = input.profile.samples(POINT);
        let at_data = || samples.iter().filter(|point| point.detail != SharedAddresses::LIFE);
        let users = BTreeSet::from_iter(at_data().map(|point| (point.detail, thread_at(point.occurrence))));
        let mut pairs = Vec::new();
        for point in at_data() {
            let threads =
                users.range((point.detail, 0)..=(point.detail, u32::MAX)).map(|(_, thread)| *thread);
            let others = Vec::from_iter(threads.filter(|to| *to != thread_at(point.occurrence)));
            // Data races come first. An address of only two threads is mostly the runtime's, for a join.
            let rank = (!is_racy(point.occurrence), others.len() < 2);
            pairs.extend(others.into_iter().map(|to| (rank, rng.seed(), point.occurrence, to)));
        }
        pairs.sort_unstable();
        pairs.into_iter().take(MOST_AIMED).map(|(.., point, to)| vec![preempt(point, Some(to))]).collect()
    }

    /// The thread may be any, since the baseline need not have shown all that each uses.
    fn draw(&self, rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let samples = input.profile.samples(POINT);
        if let (Some(from), Some(to)) = (rng.pick(samples), rng.pick(samples)) {
            world.push(preempt(from.occurrence, Some(thread_at(to.occurrence))));
        }
    }
}
