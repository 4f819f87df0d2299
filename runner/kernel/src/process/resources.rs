//! The resource limits that a process is told of.

use crate::limits::Limits;
use std::collections::BTreeMap;

pub const UNLIMITED: u64 = u64::MAX;
/// The hard limit on descriptors in most containers. Servers raise their soft limit to some part of it as they start.
const MOST_DESCRIPTORS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ResourceKind {
    Stack,
    CoreFile,
    Descriptors,
    /// One that starts with no limit, by any number that tells it from the others.
    Other(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourceLimit {
    pub soft: u64,
    pub hard: u64,
}

/// Those that the process has set.
#[derive(Clone, Default)]
pub(crate) struct ResourceLimits(BTreeMap<ResourceKind, ResourceLimit>);

impl ResourceLimits {
    pub fn get(&self, kind: ResourceKind, limits: &Limits) -> ResourceLimit {
        let (soft, hard) = match kind {
            ResourceKind::Stack => (limits.stack, UNLIMITED),
            ResourceKind::CoreFile => (0, UNLIMITED),
            ResourceKind::Descriptors => (limits.descriptors, limits.descriptors.max(MOST_DESCRIPTORS)),
            ResourceKind::Other(_) => (UNLIMITED, UNLIMITED),
        };
        self.0.get(&kind).copied().unwrap_or(ResourceLimit { soft, hard })
    }

    pub fn set(&mut self, kind: ResourceKind, limit: ResourceLimit) {
        self.0.insert(kind, limit);
    }
}
