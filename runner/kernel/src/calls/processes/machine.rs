//! What a process asks about the machine: its processors and its limits.

use crate::context::Context;
use crate::error::{Capability, Errno, Result};
use crate::process::resources::{ResourceKind, ResourceLimit};
use ndwasm_model::factors::env;

impl Context<'_> {
    pub fn cpu_count(&mut self) -> u32 {
        env::cpus(&mut self.kernel.oracle)
    }

    pub fn resource_limit(&self, kind: ResourceKind) -> ResourceLimit {
        self.process.resource_limits.get(kind, &self.kernel.config.limits)
    }

    /// The new limit is reported from now on, but only the sandbox's own are enforced. So a test that lowers one to see
    /// a call fail is noted as refused.
    pub fn set_resource_limit(&mut self, kind: ResourceKind, new: ResourceLimit) -> Result<()> {
        let old = self.resource_limit(kind);
        if new.soft > new.hard {
            return Err(Errno::Inval.into());
        }
        if new.hard > old.hard {
            return Err(Errno::Perm.into());
        }
        if new.soft < old.soft {
            self.kernel.refuse(Capability::Feature("enforcement of a lowered resource limit"));
        }
        self.process.resource_limits.set(kind, new);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::System;
    use crate::error::Error;
    use crate::testing::boot;

    #[test]
    fn a_limit_rises_to_its_hard_bound_and_lowering_it_is_noted() {
        let mut system = boot();
        let (mut os, kind) = (system.context(System::MAIN_THREAD), ResourceKind::Descriptors);
        let hard = os.resource_limit(kind).hard;
        os.set_resource_limit(kind, ResourceLimit { soft: hard, hard }).unwrap();
        assert_eq!((os.resource_limit(kind).soft, &os.kernel.refused), (hard, &None));
        let raised = os.set_resource_limit(kind, ResourceLimit { soft: hard, hard: hard + 1 });
        assert!(matches!(raised, Err(Error::Errno(Errno::Perm))));
        os.set_resource_limit(kind, ResourceLimit { soft: 8, hard }).unwrap();
        assert!(os.kernel.refused.is_some());
    }
}
