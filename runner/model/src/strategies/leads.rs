//! Finds the leads of a baseline run: accesses that another thread follows with a conflicting one, and could have overtaken.
//!
//! In the baseline one worker of a pool often does all the jobs, so what two jobs share looks like that thread's own. An
//! address that a spawned thread writes and comes back to has a lead too.

use super::by_address::entry_of;
use crate::answers::schedule::{LEAD, thread_at};
use crate::oracle::profile::Sample;
use crate::{Oracle, Requester, SharedAddresses};
use std::collections::BTreeMap;

/// An address keeps this many leads. Later ones are usually turns of a loop.
const MOST_AT_ADDRESS: usize = 4;

#[derive(Default)]
struct Address {
    /// The thread that came last, and whether it has written since another did anything.
    thread: u32,
    is_written: bool,
    /// The first of that thread's points since then at which another was ready.
    open: Option<u64>,
    has_come_back: bool,
    leads: Vec<u64>,
    accesses: u64,
}

#[derive(Default)]
pub struct Leads {
    addresses: BTreeMap<u64, Address>,
}

impl Leads {
    /// The thread of `point` touches `address` there.
    pub fn note(&mut self, address: u64, writes: bool, point: u64, is_another_ready: bool) {
        if address == SharedAddresses::LIFE {
            return;
        }
        let Some(at) = entry_of(&mut self.addresses, address) else { return };
        at.has_come_back = at.thread == thread_at(point);
        if !at.has_come_back {
            let is_kept = (at.is_written || writes) && at.leads.len() < MOST_AT_ADDRESS;
            at.leads.extend(at.open.take().filter(|_| is_kept));
            (at.thread, at.is_written) = (thread_at(point), false);
        }
        at.open = at.open.or(is_another_ready.then_some(point));
        at.is_written |= writes;
        at.accesses += 1;
    }

    /// Stores them in the profile, those of the least used addresses first.
    pub fn report(mut self, oracle: &mut Oracle) {
        let is_of_jobs =
            |at: &&mut Address| at.has_come_back && at.is_written && at.thread != Requester::TEST.thread;
        self.addresses.values_mut().filter(is_of_jobs).for_each(|at| at.leads.extend(at.open));
        let mut addresses = Vec::from_iter(self.addresses.into_iter().filter(|(_, at)| !at.leads.is_empty()));
        addresses.sort_by_key(|(_, at)| at.accesses);
        for (detail, at) in addresses {
            at.leads.into_iter().for_each(|occurrence| oracle.sample(LEAD, Sample { occurrence, detail }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Trace, World};

    #[test]
    fn a_lead_needs_a_ready_thread_and_a_later_conflict() {
        let (mut leads, test, worker) = (Leads::default(), 1 << 32, 2 << 32);
        let (lock, flag, constant, own, set_up) = (0x10, 0x20, 0x30, 0x40, 0x50);
        let of_jobs = 0x60;
        leads.note(set_up, true, test, false);
        (1..3).for_each(|point| leads.note(lock, true, test + point, true));
        leads.note(flag, true, test + 3, true);
        leads.note(constant, false, test + 4, true);
        leads.note(own, true, test + 5, true);
        for (point, address) in (worker..).zip([set_up, lock, flag, constant]) {
            leads.note(address, false, point, true);
        }
        (4..8).for_each(|point| leads.note(of_jobs, true, worker + point, true));
        let mut oracle = Oracle::new("test", World::BASELINE, Trace::Nothing);
        leads.report(&mut oracle);
        let points = Vec::from_iter(oracle.finish().0.samples(LEAD).iter().map(|it| it.occurrence));
        assert_eq!(points, [test + 3, test + 1, worker + 4]);
    }
}
