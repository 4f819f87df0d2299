//! Decides which other tests are too slow to try a test with.

use crate::engine::Plan;
use ndwasm_model::factors::order::Answer;
use std::collections::BTreeMap;
use std::time::Duration;

/// A partner may cost this many budgets, divided by the number of tests in the module, and always at least one. Otherwise
/// one stress test would be run again for each of the others.
const SLOW_PARTNER_BUDGETS: u32 = 30;
/// A test with no more counted work than this is a partner under any budget.
pub(super) const NEGLIGIBLE: Duration = Duration::from_millis(5);

/// The counted work of each test of a module, by its name.
pub(super) struct Costs(pub BTreeMap<String, Duration>);

impl Costs {
    /// Leaves out the worlds whose other tests cost too much for `plan`, and gives whether there were any.
    pub(super) fn keep_affordable(&self, worlds: &mut Vec<Answer>, plan: &Plan) -> bool {
        let (wanted, budgets) = (worlds.len(), (SLOW_PARTNER_BUDGETS / self.0.len() as u32).max(1));
        let most = plan.budget.saturating_mul(budgets).max(NEGLIGIBLE);
        worlds.retain(|world| plan.runs.is_some() || world.tests().iter().all(|name| self.0[name] <= most));
        worlds.len() < wanted
    }
}
