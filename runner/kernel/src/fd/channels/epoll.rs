//! An epoll's two lists: what it watches, and what may be ready. `calls/channels/epoll.rs` fills and empties them.
//!
//! As on Linux, a notification only puts an entry on the ready list, and a wait polls what it finds there. So a wait costs
//! nothing for the descriptions that are quiet.

use crate::error::Result;
use crate::fd::object::{Object, Services, Whence};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fd::table::Fd;
use crate::fs::node::Unnamed;
use crate::trace::event::Resource;
use std::collections::{BTreeMap, BTreeSet};

/// What a guest asks an epoll to watch a descriptor for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registration {
    pub wanted: Readiness,
    /// Whether it is reported once for each notification, and not for as long as it is ready.
    pub is_edge_triggered: bool,
    /// Whether it is reported only once, until it is registered anew.
    pub is_one_shot: bool,
    pub is_exclusive: bool,
    /// The guest's own bits for `wanted` and its own data, which come back with each event.
    pub bits: u32,
    pub data: u64,
}

/// One description can be added under several descriptors, and it stays when they are closed, for as long as it is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub description: DescriptionId,
    pub fd: Fd,
}

struct Entry {
    registration: Registration,
    /// Whether it has had its one shot.
    is_spent: bool,
    /// Its key in the ready list, if it is there.
    turn: Option<u64>,
}

pub(crate) struct Epoll {
    channel: u64,
    entries: BTreeMap<Key, Entry>,
    /// In the order of their arrival.
    ready: BTreeMap<u64, Key>,
    turns: u64,
    /// Those of the entries that are epolls themselves.
    nested: BTreeSet<Key>,
}

impl Epoll {
    pub fn new(services: &mut Services) -> Epoll {
        let channel = services.new_channel();
        Epoll { channel, entries: BTreeMap::new(), ready: BTreeMap::new(), turns: 0, nested: BTreeSet::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.entries.keys().copied()
    }

    pub fn nested(&self) -> impl Iterator<Item = DescriptionId> {
        self.nested.iter().map(|key| key.description)
    }

    pub fn registration(&self, key: Key) -> Option<Registration> {
        Some(self.entries.get(&key)?.registration)
    }

    /// Adds an entry, or changes one, which keeps its place in the ready list.
    pub fn register(&mut self, key: Key, registration: Registration, is_epoll: bool) {
        let turn = self.entries.get(&key).and_then(|entry| entry.turn);
        self.entries.insert(key, Entry { registration, is_spent: false, turn });
        self.nested.extend(is_epoll.then_some(key));
    }

    pub fn remove(&mut self, key: Key) {
        self.dequeue(key);
        self.entries.remove(&key);
        self.nested.remove(&key);
    }

    /// Puts an entry on the ready list if it is watched for any of `readiness`, and gives whether it is.
    pub fn offer(&mut self, key: Key, readiness: Readiness) -> bool {
        let is_watched = |entry: &&mut Entry| {
            !entry.is_spent && entry.registration.wanted.or_failure().intersects(readiness)
        };
        let Some(entry) = self.entries.get_mut(&key).filter(is_watched) else { return false };
        if entry.turn.is_none() {
            self.turns += 1;
            entry.turn = Some(self.turns);
            self.ready.insert(self.turns, key);
        }
        true
    }

    pub fn first_ready(&self) -> Option<(Key, Registration)> {
        let key = *self.ready.first_key_value()?.1;
        Some((key, self.registration(key)?))
    }

    pub fn dequeue(&mut self, key: Key) {
        if let Some(turn) = self.entries.get_mut(&key).and_then(|entry| entry.turn.take()) {
            self.ready.remove(&turn);
        }
    }

    /// An entry has been reported. A level-triggered one goes to the back of the list, so that each gets its turn in waits that
    /// have room for few events.
    pub fn reported(&mut self, key: Key) {
        self.dequeue(key);
        let Some(entry) = self.entries.get_mut(&key) else { return };
        entry.is_spent = entry.registration.is_one_shot;
        if !entry.registration.is_edge_triggered {
            self.offer(key, Readiness::all());
        }
    }
}

impl Object for Epoll {
    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::Channel(self.channel))
    }

    fn describe(&self, _: &Services) -> String {
        format!("epoll {}", self.channel)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Anonymous("[eventpoll]")
    }

    /// The kernel first takes what is no longer ready from the front of the list.
    fn poll(&self, _: &Services) -> Result<Polled> {
        let mut polled = Polled::default();
        polled.readiness.set(Readiness::READABLE, !self.ready.is_empty());
        Ok(polled)
    }

    /// Linux lets it seek, to no effect.
    fn seek(&mut self, _: &mut Services, _: Whence, _: i64) -> Result<u64> {
        Ok(0)
    }
}
