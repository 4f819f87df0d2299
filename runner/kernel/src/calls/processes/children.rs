//! Waits for child processes, and tells a parent of them.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::process::table::{ChildEvent, Life, ProcessEntry, ProcessIndex};
use crate::sched::wait::{Children, Timeout, Wait, WaitReason};
use crate::trace::event::Resource;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct WaitFlags: u8 {
        const ENDED = 1;
        const STOPPED = 1 << 1;
        const CONTINUED = 1 << 2;
        /// Gives `None` in place of waiting.
        const NO_HANG = 1 << 3;
        /// Leaves the event for a later call.
        const PEEK = 1 << 4;
    }
}

/// Whom a call waits for. Ids are the guest's.
#[derive(Clone, Copy, Debug)]
pub enum Awaited {
    Any,
    Process(i32),
    /// Zero is the caller's group.
    Group(i32),
    Known(ProcessIndex),
}

fn event_of(child: &ProcessEntry, flags: WaitFlags) -> Option<ChildEvent> {
    let (event, flag) = match (child.life, child.unreported) {
        (Life::Zombie(status), _) => (ChildEvent::Ended(status), WaitFlags::ENDED),
        (_, Some(ChildEvent::Continued)) => (ChildEvent::Continued, WaitFlags::CONTINUED),
        (_, event) => (event?, WaitFlags::STOPPED),
    };
    flags.contains(flag).then_some(event)
}

impl Context<'_> {
    /// Gives the id of the oldest child to which something has happened, and what that is.
    pub fn wait_for_child(
        &mut self,
        awaited: Awaited,
        flags: WaitFlags,
    ) -> Result<Option<(u32, ChildEvent)>> {
        self.point_before_call(Resource::ThreadLife)?;
        let own = self.process.index;
        if self.kernel.processes[own].children.is_empty() {
            return Err(Errno::Child.into());
        }
        let which = match awaited {
            Awaited::Any => Children::All,
            Awaited::Known(child) => Children::One(child),
            Awaited::Process(id) => Children::One(self.leader_with_id(id).ok_or(Errno::Child)?),
            Awaited::Group(0) => Children::InGroup(self.kernel.processes[own].group),
            Awaited::Group(id) => Children::InGroup(self.leader_with_id(id).ok_or(Errno::Child)?),
        };
        let table = &mut self.kernel.processes;
        let is_meant = |child: &&ProcessIndex| match which {
            Children::All => true,
            Children::One(index) => **child == index,
            Children::InGroup(group) => table[**child].group == group,
        };
        let mut meant = table[own].children.iter().filter(is_meant).peekable();
        meant.peek().ok_or(Errno::Child)?;
        let Some((child, event)) = meant.find_map(|child| Some((*child, event_of(&table[*child], flags)?)))
        else {
            let wait = Wait { reason: WaitReason::Child(which), timeout: Timeout::Never };
            return if flags.contains(WaitFlags::NO_HANG) { Ok(None) } else { Err(Error::Blocked(wait)) };
        };
        match event {
            _ if flags.contains(WaitFlags::PEEK) => {}
            ChildEvent::Ended(_) => table.reap(child),
            ChildEvent::Stopped(_) | ChildEvent::Continued => table[child].unreported = None,
        }
        Ok(Some((self.id_of(child), event)))
    }

    /// A process has ended, stopped or gone on. Each thread of its parent that waits for a child looks again.
    pub(crate) fn notify_parent(&mut self, child: ProcessIndex, event: ChildEvent) {
        let table = &mut self.kernel.processes;
        table[child].unreported = Some(event).filter(|event| !matches!(event, ChildEvent::Ended(_)));
        let Some(parent) = table[child].parent else { return };
        let waiters = self.kernel.scheduler.blocked().filter(|(thread, reason)| {
            matches!(reason, WaitReason::Child(_)) && table.process_of(*thread) == parent
        });
        for thread in Vec::from_iter(waiters.map(|(thread, _)| thread)) {
            self.kernel.scheduler.wake(thread);
        }
        self.signal_parent(parent, child, event);
    }
}
