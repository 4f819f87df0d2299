//! Sources of nondeterminism, each with its result wrapped in a qualifier. `ndwasm audit` allows these in
//! a `#[deterministic]` function, and recognises them by this module's path.

use super::{NonDet, OrderNonDet};
use std::collections::{HashMap, HashSet};
use std::hash::RandomState;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
fn keys() -> RandomState {
    RandomState::new()
}

/// An empty map.
pub fn hash_map<K, V>() -> OrderNonDet<HashMap<K, V>> {
    OrderNonDet(HashMap::with_hasher(keys()))
}

/// An empty set.
pub fn hash_set<T>() -> OrderNonDet<HashSet<T>> {
    OrderNonDet(HashSet::with_hasher(keys()))
}

/// The paths in a directory. What the directory holds is taken to be an input.
pub fn read_dir(directory: impl AsRef<Path>) -> io::Result<OrderNonDet<Vec<PathBuf>>> {
    listing(directory.as_ref()).map(OrderNonDet)
}

#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
fn listing(directory: &Path) -> io::Result<Vec<PathBuf>> {
    directory.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

/// The wall clock.
#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
pub fn now() -> NonDet<SystemTime> {
    NonDet(SystemTime::now())
}

/// The monotonic clock.
#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
pub fn instant() -> NonDet<Instant> {
    NonDet(Instant::now())
}

/// A number from the system's random source.
///
/// # Panics
///
/// If the system has none.
#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
pub fn random() -> NonDet<u64> {
    NonDet(getrandom::u64().expect("the system has no random source"))
}

/// An environment variable, if it is set and is Unicode. Whether it is set may differ between runs too.
#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
pub fn var(name: &str) -> NonDet<Option<String>> {
    NonDet(std::env::var(name).ok())
}

/// The process's id.
#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
pub fn process_id() -> NonDet<u32> {
    NonDet(std::process::id())
}

/// The address of a value.
pub fn address<T: ?Sized>(value: &T) -> NonDet<usize> {
    NonDet(std::ptr::from_ref(value).cast::<()>() as usize)
}

impl<T> Default for OrderNonDet<HashSet<T>> {
    fn default() -> Self {
        hash_set()
    }
}

impl<K, V> Default for OrderNonDet<HashMap<K, V>> {
    fn default() -> Self {
        hash_map()
    }
}
