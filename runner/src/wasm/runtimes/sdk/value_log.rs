//! Reads the values that a guest observes from the run's events, and keeps their digests.

use crate::wasm::run::observed::{Observed, Values};
use ndwasm_guest::wire::Value;
use ndwasm_kernel::trace::event::{Event, Origin, ValueKind};
use ndwasm_kernel::trace::stream::Reader;
use ndwasm_model::token::fingerprint;
use std::collections::HashMap;

/// A harness observes all its pools after every step, and most steps leave most of them as they were. So the last bytes
/// under a name are remembered, to spare decoding them again. These two bound that to 16 MiB.
const MOST_REMEMBERED: usize = 256;
const LARGEST_REMEMBERED: usize = 64 << 10;

/// The bytes that [`Values::All`] keeps.
const MOST_KEPT: usize = 16 << 20;

struct Remembered {
    kind: ValueKind,
    bytes: Vec<u8>,
    observed: Observed,
}

#[derive(Default)]
pub struct ValueLog {
    wanted: Values,
    /// Each with the name of its thread.
    compared: Vec<(u32, Observed)>,
    varying: Vec<Observed>,
    last_by_name: HashMap<Vec<u8>, Remembered>,
    bytes_kept: usize,
    steps_begun: usize,
}

impl ValueLog {
    pub fn new(wanted: Values) -> ValueLog {
        ValueLog { wanted, ..ValueLog::default() }
    }

    /// The values that must agree between worlds, and those that must vary. Of the first, each thread's come together,
    /// since how threads interleave is not compared.
    pub fn finish(mut self) -> (Vec<Observed>, Vec<Observed>) {
        self.compared.sort_by_key(|(thread, _)| *thread);
        (self.compared.into_iter().map(|(_, observed)| observed).collect(), self.varying)
    }

    fn digest(&mut self, name: &[u8], bytes: &[u8], kind: ValueKind) -> Observed {
        let mut value = Value::read(bytes);
        if kind == ValueKind::Unordered {
            value.unorder();
        }
        let [mut ordered, mut blind] = [(); 2].map(|()| Vec::with_capacity(bytes.len()));
        value.encode(&mut ordered);
        value.forget_order();
        value.encode(&mut blind);
        let digest = fingerprint(&ordered);
        let is_kept = match self.wanted {
            Values::Nothing => false,
            Values::With(wanted) => wanted == digest && self.bytes_kept == 0,
            Values::All => self.bytes_kept < MOST_KEPT,
        };
        self.bytes_kept += if is_kept { ordered.len() } else { 0 };
        Observed {
            name: String::from_utf8_lossy(name).into(),
            ordered: digest,
            blind: if blind == ordered { digest } else { fingerprint(&blind) },
            value: is_kept.then(|| ordered.into()),
            step: 0,
        }
    }

    fn recall_or_digest(&mut self, name: &[u8], bytes: &[u8], kind: ValueKind) -> Observed {
        if let Some(last) =
            self.last_by_name.get(name).filter(|last| last.kind == kind && last.bytes == bytes)
        {
            return last.observed.clone();
        }
        let observed = self.digest(name, bytes, kind);
        let has_room = self.last_by_name.len() < MOST_REMEMBERED || self.last_by_name.contains_key(name);
        if has_room && name.len() + bytes.len() <= LARGEST_REMEMBERED {
            self.last_by_name.insert(
                name.to_vec(),
                Remembered { kind, bytes: bytes.to_vec(), observed: observed.clone() },
            );
        }
        observed
    }
}

impl Reader for ValueLog {
    fn read(&mut self, origin: Origin, event: &Event) {
        match *event {
            Event::StepBegan => self.steps_begun += 1,
            Event::Value { name, bytes, kind } => {
                let observed =
                    Observed { step: self.steps_begun, ..self.recall_or_digest(name, bytes, kind) };
                match kind {
                    ValueKind::Varying => self.varying.push(observed),
                    ValueKind::Ordered | ValueKind::Unordered => {
                        self.compared.push((origin.requester.thread, observed))
                    }
                }
            }
            _ => {}
        }
    }
}
