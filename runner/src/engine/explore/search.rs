//! The main loop of `explore`: tries sequences in parallel batches, and investigates each suspect in order.

use super::{Exploration, Explorer};
use crate::wasm::{HostError, interrupt};
use rayon::prelude::*;
use std::sync::atomic::AtomicU64;

/// Each worker gets this many sequences at a time. Those after one that finds something are thrown away,
/// so the batch is small.
const BATCH: u64 = 8;
/// Exploring gives up after this many reductions. Otherwise a bug that cannot be avoided would be found
/// and reduced again in every sequence.
const INVESTIGATIONS: usize = 16;
/// Each action may have bugs of its own, so each adds this many.
const INVESTIGATIONS_PER_ACTION: usize = 4;

impl Explorer<'_> {
    fn has_spent_budget(&self) -> bool {
        self.found.sequences > 0 && self.options.budget.is_some_and(|budget| self.found.work >= budget)
    }

    /// Explores until the sequences or the budget are used up. `report` is called after each batch.
    pub fn explore(&mut self, report: impl Fn(&Exploration)) -> Result<(), HostError> {
        let mut investigations = INVESTIGATIONS + INVESTIGATIONS_PER_ACTION * self.description.actions.len();
        while self.found.sequences < self.options.sequences {
            if investigations == 0 || interrupt::is_asked() || self.has_spent_budget() {
                (self.found.gave_up, self.found.cut_short) = (investigations == 0, investigations > 0);
                break;
            }
            let first = self.found.sequences;
            let batch =
                first..self.options.sequences.min(first + BATCH * rayon::current_num_threads() as u64);
            let end = AtomicU64::new(u64::MAX);
            let attempts: Vec<_> = Vec::from_iter(batch)
                .into_par_iter()
                .with_max_len(1)
                .filter_map(|k| self.attempt_before(k, &end))
                .collect();
            let read_clock = self.reads_clock();
            for attempt in attempts {
                if let Some(suspect) = attempt?.add_to(&mut self.found) {
                    investigations -= 1;
                    if !self.investigate(suspect)? {
                        return Ok(());
                    }
                    break;
                }
                // From here on sequences may sleep, so the rest of this batch is out of date too.
                if self.reads_clock() != read_clock || self.has_spent_budget() {
                    break;
                }
            }
            report(&self.found);
        }
        self.found.idempotent = self.seem_idempotent()?;
        Ok(())
    }
}
