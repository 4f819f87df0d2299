//! Keeps what a test reads and writes that could outlast it: statics, environment variables, files and the working
//! directory. Tests whose sets meet are the ones worth running together.

use super::event::{AccessKind, Event, Origin, Region, Resource};
use super::stream::Reader;
use ndwasm_model::token::fingerprint;
use std::collections::BTreeSet;

/// Past this many uses only the first of each resource is kept, since the sets of all tests of a module are in memory
/// together.
const MOST_USES: usize = 1_024;
/// For the same reason, no more resources than this are kept.
const MOST_RESOURCES: usize = 1 << 16;
/// Statics are compared in pieces of this many bytes, the size of the largest plain number.
const GRAIN: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct AccessSet {
    /// The key of each resource that was used, after the number of the scheduling point that came just before. Only
    /// points at statics and files are counted.
    pub uses: Vec<(u32, u64)>,
    pub writes: BTreeSet<u64>,
    /// The number of the last of those points that was a system call's.
    pub last_call: u32,
    /// Digests of where the test left statics changed, and of those places with their values. `None` for no change.
    pub changed: Option<([u8; 8], [u8; 8])>,
    /// The runtime's own statics. No test can leave them in a bad state, and every test uses some.
    of_runtime: BTreeSet<u64>,
    used: BTreeSet<u64>,
    points: u32,
    statics_before: Vec<u8>,
}

impl AccessSet {
    fn note(&mut self, resource: Resource, kind: AccessKind) {
        let key = resource.key();
        if self.used.len() == MOST_RESOURCES && !self.used.contains(&key) {
            return;
        }
        if self.used.insert(key) || self.uses.len() < MOST_USES {
            self.uses.push((self.points.saturating_sub(1), key));
        }
        self.writes.extend((kind == AccessKind::Write).then_some(key));
    }

    fn end_test(&mut self, statics: &[u8]) {
        let before = std::mem::take(&mut self.statics_before);
        let grains = before.chunks(GRAIN).zip(statics.chunks(GRAIN)).zip(0_u32..);
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for ((_, after), index) in grains.filter(|((before, after), _)| before != after) {
            places.extend(index.to_le_bytes());
            values.extend(index.to_le_bytes().iter().chain(after));
        }
        self.changed = (!places.is_empty()).then(|| (fingerprint(&places), fingerprint(&values)));
        self.used.clear();
        self.uses.retain(|(_, key)| !self.of_runtime.contains(key));
        self.writes.retain(|key| !self.of_runtime.contains(key));
    }
}

impl Reader for AccessSet {
    fn read(&mut self, origin: Origin, event: &Event) {
        use Resource::{Environment, Memory, Path, Port, Umask, Variable, WorkingDirectory};
        match *event {
            Event::Access {
                resource:
                    resource @ (Variable(_) | Environment | Path(_) | Port(_) | WorkingDirectory | Umask),
                kind,
                ..
            } => self.note(resource, kind),
            Event::Access { resource, kind, .. }
                if resource.is_shared_by_tests() && origin.requester.is_test =>
            {
                self.points += 1;
                match resource {
                    Memory { region: Region::RuntimeStatic, address } => _ = self.of_runtime.insert(address),
                    Memory { .. } => self.note(resource, kind),
                    _ => self.last_call = self.points - 1,
                }
            }
            Event::TestBegan { statics } => self.statics_before = statics.to_vec(),
            Event::TestEnded { statics } => self.end_test(statics),
            _ => {}
        }
    }
}
