//! The ids of processes and threads, and process groups and sessions.
//!
//! The `pid` factor gives the first process its id, and the others count up from that.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::process::table::{FIRST_PROCESS, Life, ProcessIndex};
use crate::sched::wait::ThreadId;
use crate::trace::event::Resource;
use ndwasm_model::factors::pid;

/// The id of the machine's own first process, which adopts orphans.
const INIT: u32 = 1;

impl Context<'_> {
    pub fn id_of(&mut self, process: ProcessIndex) -> u32 {
        pid::id(&mut self.kernel.oracle).wrapping_add(self.kernel.processes.offset_of(process))
    }

    pub fn process_id(&mut self) -> u32 {
        self.id_of(self.process.index)
    }

    /// Zero if the test is the machine's first process itself, as in a container.
    pub fn parent_id(&mut self) -> u32 {
        let parent = self.kernel.processes[self.process.index].parent;
        match parent {
            Some(parent) => self.id_of(parent),
            None if self.process_id() == INIT => 0,
            None => INIT,
        }
    }

    /// The main thread has the id of its process.
    pub fn thread_id(&mut self) -> u32 {
        // Rust's std puts the id into each panic's message. That must not make a test that panics vary with `pid`.
        let first = if self.thread.is_reporting_failure { pid::BASELINE } else { self.id_of(FIRST_PROCESS) };
        first.wrapping_add(self.kernel.processes.offset_of_thread(self.thread.id))
    }

    /// The thread that has this id, or has had it. The id of a thread that runs inline gives the one that it runs in.
    pub fn thread_with_id(&mut self, id: i32) -> Option<ThreadId> {
        let offset = u32::try_from(id).ok()?.checked_sub(self.id_of(FIRST_PROCESS))?;
        self.kernel.processes.thread_at(offset)
    }

    /// The process that has this id, or has had it. A group keeps the id of its leader when that is gone.
    pub fn leader_with_id(&mut self, id: i32) -> Option<ProcessIndex> {
        let thread = self.thread_with_id(id)?;
        Some(self.kernel.processes.process_of(thread)).filter(|process| self.id_of(*process) == id as u32)
    }

    /// The process with this id, or with a thread of this id, if it is not gone. Zero is the caller.
    pub fn find_process(&mut self, id: i32) -> Result<ProcessIndex> {
        if id == 0 {
            return Ok(self.process.index);
        }
        let process = self.thread_with_id(id).map(|thread| self.kernel.processes.process_of(thread));
        Ok(process.filter(|process| self.kernel.processes[*process].life != Life::Gone).ok_or(Errno::Srch)?)
    }

    pub fn group_id(&mut self, id: i32) -> Result<u32> {
        let process = self.find_process(id)?;
        Ok(self.id_of(self.kernel.processes[process].group))
    }

    pub fn session_id(&mut self, id: i32) -> Result<u32> {
        let process = self.find_process(id)?;
        Ok(self.id_of(self.kernel.processes[process].session))
    }

    /// The group of this id, for a process in `session` to join.
    pub(super) fn joinable_group(&mut self, id: i32, session: ProcessIndex) -> Result<ProcessIndex> {
        if id < 0 {
            return Err(Errno::Inval.into());
        }
        let (group, table) = (self.leader_with_id(id).ok_or(Errno::Perm)?, &self.kernel.processes);
        let is_in_session = table.members(group).any(|member| table[member].session == session);
        if is_in_session { Ok(group) } else { Err(Errno::Perm.into()) }
    }

    /// Moves the process `id` into a group, which for zero is a new one of its own.
    pub fn set_group(&mut self, id: i32, group: i32) -> Result<()> {
        self.point_before_call(Resource::ThreadLife)?;
        if group < 0 {
            return Err(Errno::Inval.into());
        }
        let (own, process) = (self.process.index, self.find_process(id)?);
        // A parent may move its child only until that has its program, and there is no `fork` to come before that.
        if process != own {
            let is_child = self.kernel.processes[process].parent == Some(own);
            return Err(if is_child { Errno::Acces } else { Errno::Srch }.into());
        }
        let session = self.kernel.processes[own].session;
        if session == own && own != FIRST_PROCESS {
            return Err(Errno::Perm.into());
        }
        let is_new = group == 0 || group as u32 == self.process_id();
        self.kernel.processes[own].group = if is_new { own } else { self.joinable_group(group, session)? };
        Ok(())
    }

    /// Gives the id of the new session.
    pub fn start_session(&mut self) -> Result<u32> {
        self.point_before_call(Resource::ThreadLife)?;
        let own = self.process.index;
        // Under Cargo the test leads no group, so it may do this. Nothing changes by it, since it has the ids already.
        if own != FIRST_PROCESS && self.kernel.processes.members(own).next().is_some() {
            return Err(Errno::Perm.into());
        }
        let entry = &mut self.kernel.processes[own];
        (entry.group, entry.session) = (own, own);
        Ok(self.process_id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::System;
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
        assert!(reported != os.process_id() && os.find_process(reported as i32).is_ok());
        assert!(os.find_process(reported as i32 + 2).is_err());
    }
}
