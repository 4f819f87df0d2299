//! Jobs that all workers take in order of rank. A job may add others.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Queue<Rank, Job>(Mutex<BTreeMap<Rank, Job>>);

impl<Rank: Ord + Send, Job: Send> Queue<Rank, Job> {
    pub fn new() -> Self {
        Queue(Mutex::default())
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<Rank, Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// No other job that is waiting may have this rank.
    pub fn push(&self, rank: Rank, job: Job) {
        self.jobs().insert(rank, job);
    }

    /// Does all jobs, the lowest rank first. A worker that finds none left helps the others with their worlds.
    ///
    /// Jobs are not rayon's own, since a worker that waits for a batch of worlds would then take up a whole other test.
    pub fn drain(&self, work: impl Fn(Job) + Sync) {
        let next = || self.jobs().pop_first().map(|(_, job)| job);
        rayon::broadcast(|_| std::iter::from_fn(next).for_each(&work));
    }
}
