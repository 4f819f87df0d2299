//! `LruCache` is not `Serialize`, so its pool is opaque. A reference sees into it by its answers.

use std::num::NonZeroUsize;

type Cache = lru::LruCache<u8, u8>;

/// The entries from the least to the most recently used.
struct List {
    entries: Vec<(u8, u8)>,
    capacity: usize,
}

impl List {
    fn new(capacity: usize) -> List {
        List { entries: Vec::new(), capacity }
    }

    fn pop(&mut self, key: u8) -> Option<u8> {
        let index = self.entries.iter().position(|entry| entry.0 == key)?;
        Some(self.entries.remove(index).1)
    }

    fn put(&mut self, key: u8, value: u8) -> Option<u8> {
        let old = self.pop(key);
        self.entries.push((key, value));
        self.resize(self.capacity);
        old
    }

    fn get(&mut self, key: u8) -> Option<u8> {
        self.pop(key).inspect(|value| self.entries.push((key, *value)))
    }

    fn resize(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.entries.drain(..self.entries.len().saturating_sub(capacity));
    }

    fn entries(&self) -> Vec<(u8, u8)> {
        self.entries.iter().rev().copied().collect()
    }
}

#[ndwasm_guest::harness(pools(Cache = 2), opaque(Cache), reference(Cache = List))]
mod caches {
    use super::*;

    #[action(reference = List::new)]
    fn new(#[range(1..=4)] capacity: usize) -> Cache {
        Cache::new(NonZeroUsize::new(capacity).unwrap())
    }

    #[action(reference = List::put)]
    fn put(cache: &mut Cache, #[range(0..6)] key: u8, #[range(0..3)] value: u8) -> Option<u8> {
        cache.put(key, value)
    }

    #[action(idempotent, reference = List::get)]
    fn get(cache: &mut Cache, #[range(0..6)] key: u8) -> Option<u8> {
        cache.get(&key).copied()
    }

    #[action(none_fails, guard = !cache.is_empty(), reference = List::pop)]
    fn pop(cache: &mut Cache, #[range(0..6)] key: u8) -> Option<u8> {
        cache.pop(&key)
    }

    #[action(idempotent, reference = List::resize)]
    fn resize(cache: &mut Cache, #[range(1..=4)] capacity: usize) {
        cache.resize(NonZeroUsize::new(capacity).unwrap())
    }

    #[action(reference = List::entries)]
    fn entries(cache: &Cache) -> Vec<(u8, u8)> {
        cache.iter().map(|(key, value)| (*key, *value)).collect()
    }

    #[property]
    fn stays_within_its_capacity(cache: &Cache) -> bool {
        cache.len() <= cache.cap().get()
    }
}
