//! The watches of inotify, and the events that wait to be read from each of its instances.

use super::name;
use super::node::NodeId;
use crate::error::{Errno, Result};
use crate::fd::readiness::DescriptionId;
use std::collections::{BTreeMap, VecDeque};

/// Linux's `max_user_instances` and `max_queued_events`, and a `max_user_watches` that distributions set.
const MOST_INSTANCES: usize = 128;
const MOST_QUEUED: usize = 16_384;
const MOST_WATCHES: usize = 65_536;

/// All queues together overflow at this many bytes, which bounds the host's memory. A full queue of the longest names has 4 MiB.
const MOST_UNREAD: usize = 32 << 20;

/// The size of a `struct inotify_event`. Its name is padded to a multiple of this.
const HEADER: usize = 16;

bitflags::bitflags! {
    /// What has happened, or what a watch is for. The values are Linux's.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Events: u32 {
        const ACCESS = 1;
        const MODIFY = 1 << 1;
        const ATTRIB = 1 << 2;
        const CLOSE_WRITE = 1 << 3;
        const CLOSE_NOWRITE = 1 << 4;
        const OPEN = 1 << 5;
        const MOVED_FROM = 1 << 6;
        const MOVED_TO = 1 << 7;
        const CREATE = 1 << 8;
        const DELETE = 1 << 9;
        const DELETE_SELF = 1 << 10;
        const MOVE_SELF = 1 << 11;
        const OVERFLOW = 1 << 14;
        /// The watch has ended.
        const IGNORED = 1 << 15;
        const IS_DIRECTORY = 1 << 30;
        /// The watch ends with its first event.
        const ONE_SHOT = 1 << 31;
    }
}

/// What becomes of a watch that an instance has on the node already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfWatched {
    Replace,
    Extend,
    Fail,
}

#[derive(PartialEq, Eq)]
struct Event {
    watch: i32,
    what: Events,
    /// The two halves of a rename have the same.
    cookie: u32,
    name: Vec<u8>,
}

impl Event {
    fn size(&self) -> usize {
        HEADER + if self.name.is_empty() { 0 } else { (self.name.len() + 1).next_multiple_of(HEADER) }
    }

    /// Appends it as a `struct inotify_event`.
    fn encode(&self, bytes: &mut Vec<u8>) {
        let end = bytes.len() + self.size();
        let words = [self.watch as u32, self.what.bits(), self.cookie, (self.size() - HEADER) as u32];
        bytes.extend(words.map(u32::to_le_bytes).as_flattened());
        bytes.extend(&self.name);
        bytes.resize(end, 0);
    }
}

#[derive(Clone, Copy)]
struct Watch {
    instance: DescriptionId,
    number: i32,
    wanted: Events,
}

#[derive(Default)]
struct Instance {
    /// By the number of their watch.
    nodes: BTreeMap<i32, NodeId>,
    last_number: i32,
    queue: VecDeque<Event>,
    unread: usize,
    has_overflowed: bool,
}

/// An instance is known by its description. A watch does not keep its node in existence.
#[derive(Default)]
pub(crate) struct Watches {
    instances: BTreeMap<DescriptionId, Instance>,
    by_node: BTreeMap<NodeId, Vec<Watch>>,
    count: usize,
    /// The bytes in all queues.
    unread: usize,
    last_cookie: u32,
    /// The instances that have got an event, and have yet to be notified.
    pub changed: Vec<DescriptionId>,
}

impl Watches {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn check_room_for_instance(&self) -> Result<()> {
        if self.instances.len() < MOST_INSTANCES { Ok(()) } else { Err(Errno::Mfile.into()) }
    }

    pub fn open(&mut self, instance: DescriptionId) {
        self.instances.insert(instance, Instance::default());
    }

    pub fn close(&mut self, instance: DescriptionId) {
        self.unread -= self.unread(instance);
        for node in self.instances.remove(&instance).into_iter().flat_map(|it| it.nodes.into_values()) {
            self.detach(instance, node);
        }
    }

    /// Gives the number of the watch.
    pub fn add(
        &mut self,
        instance: DescriptionId,
        node: NodeId,
        wanted: Events,
        how: IfWatched,
    ) -> Result<i32> {
        let own = self.instances.get_mut(&instance).ok_or(Errno::Inval)?;
        if let Some(old) =
            self.by_node.get_mut(&node).into_iter().flatten().find(|it| it.instance == instance)
        {
            old.wanted = match how {
                IfWatched::Replace => wanted,
                IfWatched::Extend => old.wanted | wanted,
                IfWatched::Fail => return Err(Errno::Exist.into()),
            };
            return Ok(old.number);
        }
        let number =
            own.last_number.checked_add(1).filter(|_| self.count < MOST_WATCHES).ok_or(Errno::Nospc)?;
        own.last_number = number;
        own.nodes.insert(number, node);
        self.by_node.entry(node).or_default().push(Watch { instance, number, wanted });
        self.count += 1;
        Ok(number)
    }

    pub fn remove(&mut self, instance: DescriptionId, number: i32) -> Result<()> {
        let node = self
            .instances
            .get_mut(&instance)
            .and_then(|own| own.nodes.remove(&number))
            .ok_or(Errno::Inval)?;
        self.detach(instance, node);
        self.push(instance, Event { watch: number, what: Events::IGNORED, cookie: 0, name: Vec::new() });
        Ok(())
    }

    fn detach(&mut self, instance: DescriptionId, node: NodeId) {
        let watches = self.by_node.entry(node).or_default();
        watches.retain(|watch| watch.instance != instance);
        if watches.is_empty() {
            self.by_node.remove(&node);
        }
        self.count -= 1;
    }

    fn on(&self, node: NodeId) -> Vec<Watch> {
        self.by_node.get(&node).cloned().unwrap_or_default()
    }

    /// Tells the watches on `node` of something that has happened to it, or to its entry `name`.
    pub(super) fn report(&mut self, node: NodeId, what: Events, name: &str, cookie: u32) {
        for Watch { instance, number, wanted } in self.on(node) {
            if wanted.intersects(what - Events::IS_DIRECTORY) {
                self.push(
                    instance,
                    Event { watch: number, what, cookie, name: name::to_bytes(name).into_owned() },
                );
                if wanted.contains(Events::ONE_SHOT) {
                    _ = self.remove(instance, number);
                }
            }
        }
    }

    /// A node has lost its last name and its last use.
    pub(super) fn node_is_gone(&mut self, node: NodeId) {
        self.report(node, Events::DELETE_SELF, "", 0);
        self.on(node).into_iter().for_each(|watch| _ = self.remove(watch.instance, watch.number));
    }

    pub(super) fn new_cookie(&mut self) -> u32 {
        self.last_cookie = self.last_cookie.wrapping_add(1);
        self.last_cookie
    }

    fn push(&mut self, instance: DescriptionId, mut event: Event) {
        let Some(own) = self.instances.get_mut(&instance) else { return };
        if own.queue.len() >= MOST_QUEUED || self.unread >= MOST_UNREAD {
            if std::mem::replace(&mut own.has_overflowed, true) {
                return;
            }
            event = Event { watch: -1, what: Events::OVERFLOW, cookie: 0, name: Vec::new() };
        } else if own.queue.back() == Some(&event) {
            // As on Linux, an event that only repeats the last unread one is dropped.
            return;
        }
        own.unread += event.size();
        self.unread += event.size();
        own.queue.push_back(event);
        self.changed.push(instance);
    }

    /// How many bytes it takes to read all events.
    pub fn unread(&self, instance: DescriptionId) -> usize {
        self.instances.get(&instance).map_or(0, |own| own.unread)
    }

    /// Takes as many whole events as fit into `room` bytes.
    pub fn read(&mut self, instance: DescriptionId, room: usize) -> Result<Vec<u8>> {
        let own = self.instances.get_mut(&instance).filter(|own| own.unread > 0).ok_or(Errno::Again)?;
        let mut bytes = Vec::new();
        while let Some(event) = own.queue.front().filter(|event| bytes.len() + event.size() <= room) {
            event.encode(&mut bytes);
            own.has_overflowed &= event.what != Events::OVERFLOW;
            own.queue.pop_front();
        }
        own.unread -= bytes.len();
        self.unread -= bytes.len();
        if bytes.is_empty() { Err(Errno::Inval.into()) } else { Ok(bytes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::files::paths::Subject;
    use crate::fd::buffer::HostBuffer;
    use crate::fd::description::StatusFlags;
    use crate::personality::Personality;
    use crate::testing::{boot_as, relative};

    #[test]
    fn a_full_queue_ends_in_one_overflow_and_then_takes_events_again() {
        let mut system = boot_as(Personality::Linux);
        let mut os = system.context(0);
        let (fd, directory) = (os.create_inotify(StatusFlags::NONBLOCK).unwrap(), relative("/tmp/directory"));
        let subject = Subject::Path { path: relative("/tmp"), follow: true };
        os.add_watch(fd, subject, Events::CREATE | Events::DELETE, IfWatched::Fail, true).unwrap();
        for (turns, events, last_watch) in [(MOST_QUEUED, 2 * MOST_QUEUED + 1, -1_i32), (1, 4, 1)] {
            (0..turns).for_each(|_| {
                os.make_directory(directory, 0o777).and(os.remove_directory(directory)).unwrap()
            });
            let mut buffer = HostBuffer::new(usize::MAX);
            assert_eq!(os.read(fd, &mut buffer, None).unwrap(), events * HEADER);
            let last = (events - if last_watch < 0 { 1 } else { 2 }) * HEADER;
            assert_eq!(buffer.bytes[last..][..4], last_watch.to_le_bytes());
        }
        assert_eq!(os.kernel.fs.watches.unread, 0);
    }
}
