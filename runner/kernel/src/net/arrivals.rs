//! A queue of datagrams or connections, some of which may still be on their way. None overtakes another by being less late.

use std::collections::VecDeque;

pub(crate) struct Arrivals<T> {
    pub arrived: VecDeque<T>,
    /// Each with the time at which it arrives, in order.
    coming: VecDeque<(u64, T)>,
}

impl<T> Default for Arrivals<T> {
    fn default() -> Self {
        Arrivals { arrived: VecDeque::new(), coming: VecDeque::new() }
    }
}

impl<T> Arrivals<T> {
    pub fn len(&self) -> usize {
        self.arrived.len() + self.coming.len()
    }

    /// Adds an item that is `delay` behind those before it. Gives when it arrives, unless that is at once.
    pub fn push(&mut self, item: T, now: u64, delay: u64) -> Option<u64> {
        if delay == 0 && self.coming.is_empty() {
            self.arrived.push_back(item);
            return None;
        }
        let at = self.coming.back().map_or(now, |(at, _)| now.max(*at)).saturating_add(delay);
        self.coming.push_back((at, item));
        Some(at)
    }

    /// Lets all arrive that is due at `now`, and gives whether there was any.
    pub fn arrive(&mut self, now: u64) -> bool {
        let due = self.coming.partition_point(|(at, _)| *at <= now);
        self.arrived.extend(self.coming.drain(..due).map(|(_, item)| item));
        due > 0
    }

    pub fn into_all(self) -> impl Iterator<Item = T> {
        self.arrived.into_iter().chain(self.coming.into_iter().map(|(_, item)| item))
    }
}
