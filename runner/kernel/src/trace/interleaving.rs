//! Sums up in which order a run's threads used what they share, to tell a new interleaving from one that was seen before.

use super::event::{AccessKind, Event, Origin, Resource};
use super::stream::Reader;
use ndwasm_model::scramble;
use std::collections::HashMap;

/// Bounds the memory of a run that touches ever new addresses.
const MOST_RESOURCES: usize = 1 << 16;

#[derive(Default)]
pub struct Interleaving {
    /// By resource: the thread that wrote it last, and a digest of all that took it over before.
    writers: HashMap<u64, (u32, u64)>,
}

impl Interleaving {
    /// It is the same for two runs whose threads write each resource in the same order, wherever those lie in memory.
    pub fn digest(&self) -> u64 {
        self.writers.values().fold(0, |sum, (_, digest)| sum.wrapping_add(*digest))
    }
}

impl Reader for Interleaving {
    fn read(&mut self, origin: Origin, event: &Event) {
        if let Event::Access { resource, kind: AccessKind::Write, .. } = *event
            && resource != Resource::ThreadLife
            && self.writers.len() < MOST_RESOURCES
        {
            let thread = origin.requester.thread;
            let (last, digest) = self.writers.entry(resource.key()).or_insert((thread, 0));
            if std::mem::replace(last, thread) != thread {
                *digest = scramble(digest.wrapping_add(1 + u64::from(thread)));
            }
        }
    }
}
