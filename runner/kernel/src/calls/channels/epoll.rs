//! The calls of epoll, and how a change of readiness reaches the epolls that watch for it.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::channels::epoll::{Epoll, Key, Registration};
use crate::fd::description::{Description, Mode, StatusFlags};
use crate::fd::readiness::{DescriptionId, Interest, Polled, Readiness, Watcher};
use crate::fd::table::Fd;
use crate::fs::node::FileType;
use ndwasm_model::factors::net;
use std::any::Any;
use std::collections::{BTreeSet, VecDeque};

/// As on Linux, a chain of epolls that watch each other has no more links than this.
const DEEPEST_NESTING: usize = 4;

/// What an entry is charged to the account of buffers, about its size in the host. Each epoll can watch each descriptor, so
/// the limit on descriptors alone would allow millions.
const ENTRY_BYTES: usize = 128;

/// What `epoll_ctl` is asked to do.
#[derive(Clone, Copy, Debug)]
pub enum Control {
    Add(Registration),
    Modify(Registration),
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EpollEvent {
    pub registration: Registration,
    pub readiness: Readiness,
    is_networked: bool,
}

impl Context<'_> {
    pub fn create_epoll(&mut self) -> Result<Fd> {
        let epoll = Epoll::new(&mut self.services());
        self.install(Box::new(epoll), Mode::all(), StatusFlags::empty())
    }

    fn epoll(&mut self, id: DescriptionId) -> Result<&mut Epoll> {
        Ok(self.object_at(id)?.1)
    }

    pub fn control_epoll(&mut self, epoll: Fd, fd: Fd, control: Control) -> Result<()> {
        // The point is on what is watched, since this call races with those that make that ready.
        self.point_on(fd)?;
        self.check_usable(epoll).and(self.check_usable(fd))?;
        if matches!(self.describe(fd)?.file_type, Some(FileType::File | FileType::Directory)) {
            return Err(Errno::Perm.into());
        }
        let (epoll, description) = (self.process.descriptors.get(epoll)?, self.process.descriptors.get(fd)?);
        let (key, is_epoll) = (Key { description, fd }, self.epoll(description).is_ok());
        let old = self.epoll(epoll)?.registration(key);
        let registration = match (control, old) {
            _ if epoll == description => return Err(Errno::Inval.into()),
            (Control::Add(new), _) if new.is_exclusive && is_epoll => return Err(Errno::Inval.into()),
            (Control::Modify(new), _) if new.is_exclusive => return Err(Errno::Inval.into()),
            (Control::Add(_), Some(_)) => return Err(Errno::Exist.into()),
            (Control::Add(_), None) if is_epoll && !self.may_nest(epoll, description) => {
                return Err(Errno::Loop.into());
            }
            (Control::Add(new), None) => {
                self.kernel.buffers.charge(ENTRY_BYTES)?;
                // Linux's wait queues put an exclusive waiter last, and any other first.
                let watchers = &mut self.kernel.descriptions.get(description).watchers;
                let place = if new.is_exclusive { watchers.len() } else { 0 };
                watchers.insert(place, Watcher { epoll, fd, is_exclusive: new.is_exclusive });
                new
            }
            (_, None) => return Err(Errno::Noent.into()),
            (Control::Modify(_), Some(old)) if old.is_exclusive => return Err(Errno::Inval.into()),
            (Control::Modify(new), Some(_)) => new,
            (Control::Delete, Some(_)) => {
                self.unwatch(epoll, key);
                return Ok(());
            }
        };
        let readiness = self.poll_description(description)?.readiness;
        let own = self.epoll(epoll)?;
        own.register(key, registration, is_epoll);
        if own.offer(key, readiness) {
            self.kernel.requests.notify(epoll, Readiness::READABLE);
        }
        Ok(())
    }

    /// Takes an entry from an epoll, and the epoll from the entry's watchers. Either may have been closed.
    fn unwatch(&mut self, epoll: DescriptionId, key: Key) {
        self.kernel.buffers.release(ENTRY_BYTES);
        if let Ok(epoll) = self.epoll(epoll) {
            epoll.remove(key);
        }
        if let Some(description) = self.kernel.descriptions.find(key.description) {
            description.watchers.retain(|watcher| (watcher.epoll, watcher.fd) != (epoll, key.fd));
        }
    }

    /// A description has been closed. No epoll watches it any longer, and if it is one, it watches nothing.
    pub(crate) fn end_watching(&mut self, id: DescriptionId, closed: &Description) {
        closed
            .watchers
            .iter()
            .for_each(|watcher| self.unwatch(watcher.epoll, Key { description: id, fd: watcher.fd }));
        if let Some(epoll) = (&*closed.object as &dyn Any).downcast_ref::<Epoll>() {
            epoll.keys().for_each(|key| self.unwatch(id, key));
        }
    }

    /// Whether `outer` may watch `inner`: that must close no circle, and make no chain too long.
    fn may_nest(&mut self, outer: DescriptionId, inner: DescriptionId) -> bool {
        let (mut below, mut above, mut links) = (BTreeSet::from([inner]), BTreeSet::from([outer]), 1);
        while !below.is_empty() {
            if below.contains(&outer) {
                return false;
            }
            below = below
                .into_iter()
                .flat_map(|id| self.epoll(id).map_or(Vec::new(), |it| it.nested().collect()))
                .collect();
            links += usize::from(!below.is_empty());
        }
        while !above.is_empty() {
            let watchers = above.into_iter().flat_map(|id| self.kernel.descriptions.get(id).watchers.clone());
            above = watchers.map(|watcher| watcher.epoll).collect();
            links += usize::from(!above.is_empty());
        }
        links <= DEEPEST_NESTING
    }

    /// What a description is ready for now.
    pub(crate) fn poll_description(&mut self, id: DescriptionId) -> Result<Polled> {
        self.first_event(id);
        let (services, descriptions) = self.with_descriptions();
        descriptions.get(id).object.poll(&services)
    }

    /// The first entry of an epoll's ready list that really is ready. Those before it leave the list.
    fn first_event(&mut self, epoll: DescriptionId) -> Option<(Key, EpollEvent)> {
        loop {
            let (key, registration) = self.epoll(epoll).ok()?.first_ready()?;
            let polled =
                self.poll_description(key.description).map_or(Readiness::ERROR, |polled| polled.readiness);
            let readiness = polled & registration.wanted.or_failure();
            if !readiness.is_empty() {
                let is_networked = self.kernel.descriptions.get(key.description).object.is_networked();
                return Some((key, EpollEvent { registration, readiness, is_networked }));
            }
            self.epoll(epoll).ok()?.dequeue(key);
        }
    }

    /// Gives up to `most` events, or none once `timeout` nanoseconds have passed.
    pub fn wait_for_epoll(&mut self, fd: Fd, most: usize, timeout: Option<u64>) -> Result<Vec<EpollEvent>> {
        let id = self.channel_of_kind::<Epoll>(fd)?;
        let (mut events, mut seen) = (Vec::new(), BTreeSet::new());
        // Level-triggered entries go to the back of the list, so the first to come up twice marks its end.
        while events.len() < most
            && let Some((key, event)) = self.first_event(id)
            && seen.insert(key)
        {
            self.epoll(id)?.reported(key);
            events.push(event);
        }
        if events.is_empty() {
            self.await_any(vec![Interest { description: id, wanted: Readiness::READABLE }], timeout)?;
        }
        net::order_events(&mut self.kernel.oracle, &mut events, |event| event.is_networked);
        Ok(events)
    }

    /// Puts a description on the ready lists of the epolls that watch it for `readiness`, and those on the lists of theirs.
    /// Gives all that have changed, itself first, for their threads to be woken.
    pub(crate) fn spread(
        &mut self,
        id: DescriptionId,
        readiness: Readiness,
    ) -> Vec<(DescriptionId, Readiness)> {
        let (mut changed, mut pending, mut seen) =
            (Vec::new(), VecDeque::from([(id, readiness)]), BTreeSet::new());
        while let Some((id, readiness)) = pending.pop_front() {
            changed.push((id, readiness));
            let watchers =
                self.kernel.descriptions.find(id).map(|it| it.watchers.clone()).unwrap_or_default();
            for Watcher { epoll, fd, is_exclusive } in watchers {
                if !self.epoll(epoll).is_ok_and(|epoll| epoll.offer(Key { description: id, fd }, readiness)) {
                    continue;
                }
                pending.extend(seen.insert(epoll).then_some((epoll, Readiness::READABLE)));
                // A hang-up or an error is for all.
                let is_for_one = is_exclusive && !readiness.intersects(Readiness::empty().or_failure());
                if is_for_one && self.waiters(epoll, Readiness::READABLE).next().is_some() {
                    break;
                }
            }
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, Stop};
    use crate::fd::channels::timer::Setting;
    use crate::personality::Personality;
    use crate::system::System;
    use crate::testing::{block_on, boot_as, finish};
    use crate::time::clock::ClockKind;

    const SECOND: u64 = 1_000_000_000;

    /// An epoll that watches, edge-triggered, a timer which expires each second.
    fn ticking(has_threads: bool) -> (System, Fd) {
        let mut system = boot_as(Personality::Linux);
        if has_threads {
            system.spawn_thread(0, 0).unwrap();
            system.context(0).yield_now();
            system.context(1).exit_thread();
        }
        let mut os = system.context(0);
        let (epoll, timer) = (
            os.create_epoll().unwrap(),
            os.create_timer(ClockKind::Monotonic, StatusFlags::empty()).unwrap(),
        );
        let registration =
            Registration { wanted: Readiness::READABLE, is_edge_triggered: true, ..Registration::default() };
        os.control_epoll(epoll, timer, Control::Add(registration)).unwrap();
        os.set_timer(timer, Setting { first: SECOND, interval: SECOND }, false).unwrap();
        (system, epoll)
    }

    #[test]
    fn time_jumps_to_a_timer_and_one_that_nobody_reads_hides_no_deadlock() {
        for has_threads in [false, true] {
            let (mut system, epoll) = ticking(has_threads);
            for (timeout, count, seconds) in [(Some(SECOND / 2), 0, 0), (None, 1, 1)] {
                let wait = |os: &mut Context| os.wait_for_epoll(epoll, 8, timeout);
                block_on(&mut system, 0, wait);
                assert_eq!(system.kernel.scheduler.current(), Some(0));
                assert_eq!(finish(&mut system, 0, wait).unwrap().len(), count);
                assert_eq!(system.kernel.clock.elapsed() / SECOND, seconds);
            }
            let mut os = system.context(0);
            let Err(Error::Blocked(wait)) = os.wait_for_epoll(epoll, 8, None) else {
                panic!("it did not block")
            };
            assert!(matches!(os.block(wait), Err(Stop::Deadlock)) || os.kernel.scheduler.current().is_none());
        }
    }

    #[test]
    fn a_loop_that_never_waits_soon_comes_to_a_timer() {
        for has_threads in [false, true] {
            let (mut system, epoll) = ticking(has_threads);
            let mut poll = |_: &u32| {
                !finish(&mut system, 0, |os| os.wait_for_epoll(epoll, 8, Some(0))).unwrap().is_empty()
            };
            assert!((0..5_000).find(&mut poll).is_some());
        }
    }
}
