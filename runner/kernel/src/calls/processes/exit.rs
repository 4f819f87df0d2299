//! The end of a child process, and the limits that end a run whose children take too much.

use crate::context::Context;
use crate::error::{Error, Result, Stop};
use crate::limits::Limit;
use crate::process::table::{ChildEvent, FIRST_PROCESS, Life};
use crate::trace::event::{AccessKind, Resource};

impl Context<'_> {
    /// `exit_group`. The test's own process ends the run, so no other can see that.
    pub fn exit(&mut self, code: u8) -> Result<std::convert::Infallible> {
        if self.process.index != FIRST_PROCESS {
            self.point_before_call(Resource::ThreadLife)?;
        }
        Err(Error::Stop(Stop::Exit(code.into())))
    }

    /// Closes all that an exiting process has open. As on Linux, the other ends of its pipes and sockets see that before
    /// its parent can see that it has ended, so a scheduling point follows.
    pub(crate) fn release_process(&mut self) {
        self.release_signals();
        self.release_resources();
        (self.thread.skips_points, self.thread.is_reporting_failure) = (false, false);
        self.point(Resource::ThreadLife, AccessKind::Write);
    }

    pub(super) fn release_resources(&mut self) {
        for fd in Vec::from_iter(self.descriptors()) {
            _ = self.close_without_point(fd);
        }
        let held = [self.process.path_state.working_directory.take(), self.process.executable.take()];
        held.into_iter().flatten().for_each(|node| self.kernel.fs.release(node));
        self.unmap_memory();
        self.process.environment.clear();
        self.process.args = Vec::new();
    }

    /// The last turn of an exiting process: its parent is told, and its children become orphans.
    pub fn finish_exit(&mut self) {
        let (own, table) = (self.process.index, &mut self.kernel.processes);
        let Life::Exiting(status) = table[own].life else { return };
        for child in std::mem::take(&mut table[own].children) {
            table[child].parent = None;
            if matches!(table[child].life, Life::Zombie(_)) {
                table.reap(child);
            }
        }
        table[own].life = Life::Zombie(status);
        table.running -= 1;
        if table[own].parent.is_none() {
            table.reap(own);
        }
        self.notify_parent(own, ChildEvent::Ended(status));
        self.notify_handles();
        self.exit_thread();
    }

    /// The executor calls this before a thread starts, and each time that it gets its turn back.
    #[inline]
    pub fn check_killed(&mut self) -> std::result::Result<(), Stop> {
        self.check_fatal_signal()?;
        self.check_child_time()
    }

    /// Virtual time costs nothing, so a child that polls or sleeps for ever would otherwise take the whole timeout.
    pub(crate) fn check_child_time(&self) -> std::result::Result<(), Stop> {
        let (own, limit) = (self.process.index, self.kernel.config.limits.child_time);
        let age = || self.kernel.clock.elapsed() - self.kernel.processes[own].started;
        if own != FIRST_PROCESS && u128::from(age()) > limit.as_nanos() {
            return Err(Limit::ChildTime(limit).into());
        }
        Ok(())
    }

    /// Counts memory that the process is about to get towards the limit for all processes.
    pub fn map_memory(&mut self, bytes: u64) -> std::result::Result<(), Limit> {
        let limits = &self.kernel.config.limits;
        let limit = limits.total_memory.max(limits.memory);
        if self.kernel.processes.memory + bytes > limit {
            return Err(Limit::TotalMemory(limit));
        }
        if self.process.index != FIRST_PROCESS && self.process.mapped > 0 {
            self.kernel.work.growth_of_children += bytes;
        }
        self.kernel.processes.memory += bytes;
        self.process.mapped += bytes;
        Ok(())
    }

    pub(super) fn unmap_memory(&mut self) {
        self.kernel.processes.memory -= std::mem::take(&mut self.process.mapped);
    }
}
