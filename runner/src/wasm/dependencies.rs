//! What the runs of one module have depended on, besides the module and its declared inputs.

use super::companion::Companions;
use ndwasm_kernel::fs::base::{Answers, HostReads, is_unchanged};
use ndwasm_kernel::process::program::ProgramId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Gathers them as the runs go. All sandboxes of the module share it.
#[derive(Debug, Default)]
pub struct DependencyLog {
    pub(super) reads: Arc<HostReads>,
    /// The ids of the other programs that were started.
    programs: Mutex<BTreeSet<u32>>,
    has_met_host_limit: AtomicBool,
}

#[derive(Serialize, Deserialize)]
pub struct Dependencies {
    files: Answers,
    /// Each id with the digest of its program.
    programs: Vec<(u32, [u8; 32])>,
}

impl DependencyLog {
    pub(super) fn note_program(&self, program: ProgramId) {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner).insert(program.0);
    }

    /// A run has ended for want of the host's time or address space, and may not do so again.
    pub(super) fn note_host_limit(&self) {
        self.has_met_host_limit.store(true, Ordering::Relaxed);
    }

    /// `None` if the same runs might end otherwise even with all of them unchanged.
    pub(super) fn dependencies(&self, companions: &Companions) -> Option<Dependencies> {
        if self.has_met_host_limit.load(Ordering::Relaxed) {
            return None;
        }
        let ids = self.programs.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let programs = ids.into_iter().map(|id| Some((id, companions.digest(ProgramId(id))?)));
        Some(Dependencies { files: self.reads.answers()?, programs: programs.collect::<Option<_>>()? })
    }
}

impl Dependencies {
    pub(super) fn are_unchanged(&self, companions: &Companions) -> bool {
        is_unchanged(&self.files)
            && self.programs.iter().all(|(id, digest)| companions.digest(ProgramId(*id)) == Some(*digest))
    }
}
