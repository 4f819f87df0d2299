//! Reading clocks, and waiting.

use super::Result;
use crate::wasm::exec::state::Machine;
use crate::wasm::kernel::fd::table::Descriptor;
use crate::wasm::kernel::time::clock::Kind;
use wasmtime_wasi::p1::types::{
    Clockid, Errno, Error, Event, EventFdReadwrite, Eventrwflags, Eventtype, Fd, Subclockflags, Subscription,
    SubscriptionClock, SubscriptionU,
};
use wiggle::{GuestMemory, GuestPtr};

/// More than any program waits on at once.
const MOST_SUBSCRIPTIONS: u32 = 1 << 16;

pub fn kind(id: Clockid) -> Kind {
    match id {
        Clockid::Realtime => Kind::Wall,
        Clockid::Monotonic => Kind::Monotonic,
        Clockid::ProcessCputimeId | Clockid::ThreadCputimeId => Kind::Cpu,
    }
}

impl Machine {
    pub fn time(&mut self, memory: &GuestMemory, id: Clockid) -> u64 {
        if let Some(time) = self.time_for_go(memory, kind(id)) {
            return time;
        }
        if self.within.is_empty() {
            return self.clock.read(&mut self.oracle, kind(id));
        }
        // The guest only wants a seed.
        let mut bytes = [0; 8];
        self.draw(&mut bytes);
        u64::from_le_bytes(bytes) >> 2
    }

    /// How long it is until a timer fires.
    fn remaining(&mut self, timer: &SubscriptionClock) -> u64 {
        if timer.flags.contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME) {
            timer.timeout.saturating_sub(self.clock.peek(&mut self.oracle, kind(timer.id)))
        } else {
            timer.timeout
        }
    }

    /// Files and streams are always ready. This gives the bytes that there are to read.
    fn readiness(&mut self, fd: Fd) -> Result<EventFdReadwrite> {
        let (nbytes, flags) = match self.descriptors.get(fd)? {
            Descriptor::Stdin if self.streams.unread() == 0 => (0, Eventrwflags::FD_READWRITE_HANGUP),
            Descriptor::Stdin => (self.streams.unread() as u64, Eventrwflags::empty()),
            Descriptor::File(file) => {
                (self.fs.status(file.node).size.saturating_sub(file.position), Eventrwflags::empty())
            }
            Descriptor::Output(_) => (1, Eventrwflags::empty()),
            Descriptor::Preopen { .. } | Descriptor::Directory(_) => return Err(Errno::Badf.into()),
        };
        Ok(EventFdReadwrite { nbytes, flags })
    }

    pub fn poll(
        &mut self,
        memory: &mut GuestMemory,
        subscriptions: GuestPtr<[Subscription]>,
        events: GuestPtr<Event>,
    ) -> Result<u32> {
        if !(1..=MOST_SUBSCRIPTIONS).contains(&subscriptions.len()) {
            return Err(Errno::Inval.into());
        }
        let mut coming = Vec::new();
        for subscription in subscriptions.iter() {
            let Subscription { userdata, u } = memory.read(subscription?)?;
            let nothing = EventFdReadwrite { nbytes: 0, flags: Eventrwflags::empty() };
            let (wait, type_, fd_readwrite) = match u {
                SubscriptionU::Clock(timer) => (self.remaining(&timer), Eventtype::Clock, nothing),
                SubscriptionU::FdRead(on) => (0, Eventtype::FdRead, self.readiness(on.file_descriptor)?),
                SubscriptionU::FdWrite(on) => (0, Eventtype::FdWrite, self.readiness(on.file_descriptor)?),
            };
            coming.push((wait, Event { userdata, error: Errno::Success, type_, fd_readwrite }));
        }
        let soonest = coming.iter().map(|(wait, _)| *wait).min().unwrap_or(0);
        if soonest > 0 && self.go.is_some() {
            self.idle_go(soonest);
        } else if soonest > 0 {
            self.rest(None, Some(soonest)).map_err(|stop| Error::trap(stop.into()))?;
        }
        let mut count = 0;
        for (_, event) in coming.into_iter().filter(|(wait, _)| *wait == soonest) {
            memory.write(events.add(count)?, event)?;
            count += 1;
        }
        Ok(count)
    }
}
