//! What a guest has told the host through the SDK.

use ndwasm_guest::wire::script::{Breach, Description, Step};
use std::sync::Arc;

/// The first half of a BLAKE3 digest.
pub type Digest = [u8; 16];

/// Which observed values a run keeps, besides their digests.
#[derive(Clone, Copy, Debug, Default)]
pub enum Values {
    #[default]
    Nothing,
    /// The first with this ordered digest.
    With(Digest),
    /// The first 16 MiB.
    All,
}

/// One observed value.
#[derive(Clone, Debug)]
pub struct Observed {
    pub name: Arc<str>,
    pub ordered: Digest,
    /// The same for all values that differ only in the order of sequences, at any depth.
    pub blind: Digest,
    /// Its encoding, if it was kept.
    pub value: Option<Arc<[u8]>>,
    /// How many steps a harness had begun.
    pub step: usize,
}

/// A step that a harness took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TakenStep {
    pub step: Step,
    /// Whether its result was put into a slot of a pool.
    pub is_stored: bool,
}

/// What a harness has said of its run.
#[derive(Clone, Debug, Default)]
pub struct HarnessRun {
    pub description: Option<Description>,
    pub taken: Vec<TakenStep>,
    /// The step whose guard it began last, if it has not taken that step. A run that ends there has failed in the guard.
    pub guarding: Option<Step>,
    /// The property that it began to check last, and on which slots.
    pub checking: Option<(usize, Vec<u64>)>,
    pub breach: Option<Breach>,
    /// What actions made for pools that must vary.
    pub varying: Vec<Observed>,
}
