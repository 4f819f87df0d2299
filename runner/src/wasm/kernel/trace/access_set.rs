//! What a test reads and writes that could outlast it: statics, variables, files and the working directory.

use super::access_log::AccessKind;
use crate::wasm::exec::state::Machine;
use ndwasm_model::token::fingerprint;
use std::collections::BTreeSet;

/// No more touches or keys are kept of one test.
const MOST: usize = 1_024;
/// Statics are compared in pieces of this size.
const GRAIN: usize = 8;

/// The key of a variable, a path or the working directory. No address is one.
pub fn key(kind: char, name: &str) -> u64 {
    1 << 63 | u64::from_le_bytes(fingerprint(format!("{kind}{name}").as_bytes()))
}

#[derive(Clone, Debug, Default)]
pub struct AccessSet {
    is_kept: bool,
    /// Each key that was used, with the number of the touch that came just before.
    pub uses: Vec<(u32, u64)>,
    pub writes: BTreeSet<u64>,
    /// std's own statics, such as the lock on standard output, which no test can leave in a bad state.
    runtime: BTreeSet<u64>,
    touches: u32,
    statics_before: Vec<u8>,
    /// Digests of where the test left statics changed, and of that with the values. `None` for no change.
    pub changed: Option<([u8; 8], [u8; 8])>,
}

impl AccessSet {
    pub fn new(is_kept: bool) -> AccessSet {
        AccessSet { is_kept, ..AccessSet::default() }
    }

    pub fn is_kept(&self) -> bool {
        self.is_kept
    }

    fn note(&mut self, key: u64, writes: bool) {
        if self.is_kept && self.uses.len() < MOST {
            self.uses.push((self.touches.saturating_sub(1), key));
            self.writes.extend(writes.then_some(key));
        }
    }

    /// A point at a static or at a file. A file's path is noted when the call arrives.
    pub fn touch(&mut self, address: u32, writes: bool, is_runtime: bool) {
        self.touches += 1;
        if is_runtime && self.is_kept {
            self.runtime.insert(address.into());
        } else if address != crate::wasm::instrument::abi::FILES as u32 {
            self.note(address.into(), writes);
        }
    }

    pub fn begin(&mut self, statics: Vec<u8>) {
        self.statics_before = statics;
    }

    pub fn end(&mut self, statics: &[u8]) {
        let before = std::mem::take(&mut self.statics_before);
        let grains = before.chunks(GRAIN).zip(statics.chunks(GRAIN)).zip(0_u32..);
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for ((_, after), index) in grains.filter(|((before, after), _)| before != after) {
            places.extend(index.to_le_bytes());
            values.extend(index.to_le_bytes().iter().chain(after));
        }
        self.changed = (!places.is_empty()).then(|| (fingerprint(&places), fingerprint(&values)));
        self.uses.retain(|(_, key)| !self.runtime.contains(key));
        self.writes.retain(|key| !self.runtime.contains(key));
    }
}

impl Machine {
    /// Notes a use of something that has a name: `v` a variable, `p` a path, `w` the working directory.
    pub fn note_use(&mut self, kind: char, name: &str, writes: bool) {
        if self.access_set.is_kept || self.access_log.is_kept() {
            let key = key(kind, name);
            self.access_set.note(key, writes);
            self.access_log.note(
                self.actor(),
                if writes { AccessKind::Write } else { AccessKind::Read },
                key,
                false,
            );
        }
    }

    /// A change to a path also changes what its directory lists.
    pub fn note_path(&mut self, path: &str, writes: bool) {
        let path = path.trim_end_matches('/');
        self.note_use('p', path, writes);
        if let (Some((directory, _)), true) = (path.rsplit_once('/'), writes) {
            self.note_use('p', directory, true);
        }
    }
}
