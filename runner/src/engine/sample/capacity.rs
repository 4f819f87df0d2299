//! Tells a limit that a test runs into by a fault of its own from one that only shows how small the sandbox is.

use crate::wasm::{Limit, Outcome, Run};
use ndwasm_model::factors::env;

/// Fewer threads or processes than this do not use up the memory by their number alone.
const MANY_THREADS: u64 = 32;

/// Whether a deviating run has hit a limit that says something about the test. Any other such run is passed over.
pub fn limit_counts(run: &Run, baseline: &Run) -> bool {
    let is_crowded = match run.outcome {
        Outcome::Limit(Limit::Threads(_) | Limit::Processes(_)) => true,
        Outcome::Limit(Limit::Memory(_) | Limit::TotalMemory(_) | Limit::AddressSpace) => {
            run.most_threads >= MANY_THREADS.max(baseline.most_threads + 1)
        }
        Outcome::Limit(_) => return true,
        _ => return false,
    };
    // Threads that the test starts anyway only overlap more than in the baseline, as when their spawner goes first.
    let has_piled_up = is_crowded && run.spawned_threads <= baseline.spawned_threads;
    // A larger machine has room for its larger pools.
    !(has_piled_up || env::has_more_cpus(&run.consumed))
}
