//! Which blocks of the user's code a run went through. Only a guest with probes leaves one.

use crate::wasm::module::symbols::CodeAddress;
use std::collections::BTreeMap;

/// The order of no more blocks than this is kept.
const LONGEST: usize = 1 << 22;

#[derive(Clone, Debug, Default)]
pub struct BlockCoverage {
    pub counts: BTreeMap<CodeAddress, u64>,
    /// Each thread's first blocks, in order.
    pub threads: BTreeMap<u32, Vec<CodeAddress>>,
    kept: usize,
}

impl BlockCoverage {
    pub fn add(&mut self, thread: u32, block: CodeAddress) {
        *self.counts.entry(block).or_default() += 1;
        if self.kept < LONGEST {
            self.threads.entry(thread).or_default().push(block);
            self.kept += 1;
        }
    }
}
