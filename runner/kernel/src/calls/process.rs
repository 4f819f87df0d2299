//! What a process asks about itself: its ids, its processors and its limits.

use crate::context::Context;
use crate::error::{Capability, Errno, Result};
use crate::process::resources::{ResourceKind, ResourceLimit};
use ndwasm_model::factors::{env, pid};

/// Each thread takes two ids. The second is for a thread that its libc runs inline, which the kernel does not see.
const IDS_A_THREAD: u32 = 2;

impl Context<'_> {
    pub fn process_id(&mut self) -> u32 {
        pid::id(&mut self.kernel.oracle)
    }

    /// The machine's first process has started it, unless it is that one itself, as in a container.
    pub fn parent_id(&mut self) -> u32 {
        (self.process_id() != 1).into()
    }

    /// The main thread has the id of its process.
    pub fn thread_id(&mut self) -> u32 {
        // Rust's std puts the id into each panic's message. That must not make a test that panics vary with `pid`.
        let first = if self.thread.is_reporting_failure { pid::BASELINE } else { self.process_id() };
        first.wrapping_add((self.thread.id as u32).wrapping_mul(IDS_A_THREAD))
    }

    /// Fails unless `id` is zero or that of the calling process or one of its threads. No other can be seen.
    pub fn expect_own_id(&mut self, id: i32) -> Result<()> {
        let threads = self.kernel.scheduler.newest_thread().unwrap_or(0) as i64 + 1;
        let is_own = id == 0
            || (0..threads * i64::from(IDS_A_THREAD))
                .contains(&(i64::from(id) - i64::from(self.process_id())));
        if is_own { Ok(()) } else { Err(Errno::Srch.into()) }
    }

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
    fn a_thread_id_is_a_choice_except_in_the_report_of_a_panic() {
        let mut system = boot();
        let thread = system.spawn_thread(System::MAIN_THREAD, 0).unwrap();
        let mut os = system.context(thread);
        os.thread.is_reporting_failure = true;
        let reported = os.thread_id();
        assert!(os.kernel.oracle.has_not_asked(pid::ID));
        os.thread.is_reporting_failure = false;
        assert_eq!(os.thread_id(), reported);
        assert!(!os.kernel.oracle.has_not_asked(pid::ID));
        assert!(reported != os.process_id() && os.expect_own_id(reported as i32).is_ok());
        assert!(os.expect_own_id(reported as i32 + 2).is_err());
    }

    #[test]
    fn a_limit_rises_to_its_hard_bound_and_lowering_it_is_noted() {
        let mut system = boot();
        let (mut os, kind) = (system.context(System::MAIN_THREAD), ResourceKind::Descriptors);
        let hard = os.resource_limit(kind).hard;
        os.set_resource_limit(kind, ResourceLimit { soft: hard, hard }).unwrap();
        assert_eq!((os.resource_limit(kind).soft, os.kernel.refused), (hard, None));
        let raised = os.set_resource_limit(kind, ResourceLimit { soft: hard, hard: hard + 1 });
        assert!(matches!(raised, Err(Error::Errno(Errno::Perm))));
        os.set_resource_limit(kind, ResourceLimit { soft: 8, hard }).unwrap();
        assert!(os.kernel.refused.is_some());
    }
}
