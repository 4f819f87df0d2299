//! The bound on how many addresses of a baseline run are studied.

use std::collections::BTreeMap;

/// Bounds the memory of a run that touches ever new addresses.
const MOST_ADDRESSES: usize = 4_096;

/// What is known of `address`. `None` if it is new and there is no more room.
pub fn entry_of<T: Default>(known: &mut BTreeMap<u64, T>, address: u64) -> Option<&mut T> {
    (known.len() < MOST_ADDRESSES || known.contains_key(&address)).then(|| known.entry(address).or_default())
}
