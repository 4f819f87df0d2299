//! Keeps which blocks of the user's code a run went through.

use super::event::{CodeAddress, Event, Origin};
use super::stream::Reader;
use std::collections::BTreeMap;

/// The order of no more blocks is kept, which bounds it to 16 MiB. Later blocks are only counted.
const MOST_IN_ORDER: usize = 1 << 22;

#[derive(Clone, Debug, Default)]
pub struct BlockCoverage {
    pub counts: BTreeMap<CodeAddress, u64>,
    /// Each thread's first blocks, in order, by the thread's name.
    pub threads: BTreeMap<u32, Vec<CodeAddress>>,
    in_order: usize,
}

impl Reader for BlockCoverage {
    fn read(&mut self, origin: Origin, event: &Event) {
        let Event::Block(block) = *event else { return };
        *self.counts.entry(block).or_default() += 1;
        if self.in_order < MOST_IN_ORDER {
            self.threads.entry(origin.requester.thread).or_default().push(block);
            self.in_order += 1;
        }
    }
}
