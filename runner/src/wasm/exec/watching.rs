//! Decides which accesses to plain memory reach the host in one run.

use crate::wasm::instrument::abi::{WATCH_ALL, WATCH_STATICS, watch_bit};
use ndwasm_kernel::Kernel;
use ndwasm_model::factors::order::OTHER_TEST;
use ndwasm_model::factors::schedule::PLAIN_STATICS;

/// Values of the global `abi::WATCHED`. A lone thread cannot race, so it is spared the cost of that.
#[derive(Clone, Copy)]
pub struct Watching {
    pub while_alone: i32,
    /// From when the process has a second thread.
    pub among_threads: i32,
}

impl Watching {
    pub fn of(kernel: &Kernel, finds_races: bool, keeps_access_set: bool) -> Watching {
        let has_statics = kernel.oracle.cares_about(PLAIN_STATICS)
            && (keeps_access_set || kernel.oracle.cares_about(OTHER_TEST));
        let while_alone = if has_statics { WATCH_STATICS } else { 0 };
        let among_threads = match kernel.racy_accesses.as_deref() {
            _ if finds_races => WATCH_ALL,
            None => while_alone,
            Some(ids) if has_statics || ids.is_empty() => WATCH_ALL,
            Some(ids) => ids.iter().fold(0, |bits, id| bits | watch_bit(*id)),
        };
        Watching { while_alone, among_threads }
    }
}
