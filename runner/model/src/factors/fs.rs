//! The `fs` factor: listing order, inode numbers, the times of mounted files, and interrupted I/O.

pub use crate::answers::fs::*;

use crate::sampling::rules::{ENDLESS, Rules, from_both_ends, simpler_seeds};
use crate::stream::{Rng, scramble};
use crate::token::fingerprint;
use crate::{Deviation, Factor, Oracle, SamplerInput, Span, units};
use std::collections::HashMap;

/// POSIX makes a write of up to this many bytes to a pipe all or nothing.
const ATOMIC_WRITE: usize = 512;
/// The worlds for a test that lists no directory. Inode numbers, file times and short transfers each go
/// wrong in few ways, so more worlds would only repeat them.
const FEW_WORLDS: u64 = 64;

/// A read or write that is about to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    StreamRead,
    StreamWrite,
    FileRead,
    FileWrite,
}

/// The orders that need no seed, simplest first.
const PLAIN_ORDERS: [Order; 3] = [Order::Reversed, Order::NewestFirst, Order::OldestFirst];

/// Puts `entries`, which come sorted by name, into this world's order. `key` gives an entry's
/// name, and a number that is larger for one that was made later.
pub fn order_listing<T>(oracle: &mut Oracle, entries: &mut [T], key: impl Fn(&T) -> (&str, u64)) {
    if entries.len() < 2 {
        return;
    }
    match oracle.ask(LISTING) {
        Some(Answer::Listing(Order::Reversed)) => entries.reverse(),
        Some(Answer::Listing(Order::OldestFirst)) => entries.sort_by_key(|entry| key(entry).1),
        Some(Answer::Listing(Order::NewestFirst)) => {
            entries.sort_by_key(|entry| key(entry).1);
            entries.reverse();
        }
        Some(&Answer::Listing(Order::Hashed(seed))) => entries.sort_by_cached_key(|entry| {
            let name = u64::from_le_bytes(fingerprint(key(entry).0.as_bytes()));
            scramble(name ^ scramble(seed.into()))
        }),
        _ => {}
    }
    oracle.tell(|| format!("the order of {} directory entries", entries.len()));
}

/// Puts the `entries` of a mounted directory into the order that this world has for it, if it has one.
pub fn order_entries<T>(oracle: &mut Oracle, directory: &str, entries: &mut [T], name: impl Fn(&T) -> &str) {
    if oracle.cares_about(ENTRIES)
        && let Some(Answer::Entries { names, .. }) = oracle.ask_about(ENTRIES, directory, None).1
    {
        let places: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
        entries.sort_by_cached_key(|entry| places.get(name(entry)).copied().unwrap_or(usize::MAX));
    }
}

/// When a mounted file was last changed, if this world says so.
pub fn modified(oracle: &mut Oracle, path: &str) -> Option<u64> {
    match oracle.cares_about(MODIFIED).then(|| oracle.ask_about(MODIFIED, path, None).1)? {
        Some(Answer::Modified { time, .. }) => Some(*time),
        _ => None,
    }
}

/// Returns a one-to-one map from the baseline's inode numbers to this world's.
pub fn inode_numbers(oracle: &mut Oracle) -> impl Fn(u64) -> u64 + use<> {
    let seed = if let Some(&Answer::Inodes(seed)) = oracle.ask(INODES) { Some(seed) } else { None };
    move |number| match seed {
        // An odd multiplier permutes the low bits, and the bit above them keeps zero out.
        Some(seed) => {
            let low = number.wrapping_mul(scramble(seed.into()) | 1) & 0x3fff_ffff;
            (number >> 30 << 31) | 1 << 30 | low
        }
        None => number,
    }
}

/// How long before the baseline's start a mounted file was last changed.
pub fn mounted_age(oracle: &mut Oracle, file: u64) -> u64 {
    match oracle.ask(MOUNTED_TIMES) {
        Some(&Answer::MountedTimes(seed)) => {
            let roll = scramble(file ^ scramble(seed.into()));
            // A fresh checkout writes its files within seconds. An old one has them years apart.
            let spread = if seed % 2 == 0 { 5 * units::SECOND } else { 1_000 * units::DAY };
            60 * units::SECOND + roll % spread
        }
        _ => units::DAY,
    }
}

/// How many of `len` bytes a transfer moves, or what stops it.
pub fn transfer(oracle: &mut Oracle, kind: Transfer, len: usize) -> Result<usize, Mishap> {
    let question = match kind {
        _ if len == 0 => return Ok(0),
        Transfer::StreamRead if len > 1 => STREAM,
        Transfer::StreamWrite if len > ATOMIC_WRITE => STREAM,
        _ => TRANSFER,
    };
    let moved = match oracle.ask_about(question, "", Some(len as u64)).1 {
        Some(Answer::ShortStream | Answer::Transfer(Mishap::Short)) => Ok(len.div_ceil(2)),
        Some(Answer::Transfer(Mishap::Interrupted)) => Err(Mishap::Interrupted),
        Some(Answer::Transfer(Mishap::DiskFull)) if kind == Transfer::FileWrite => Err(Mishap::DiskFull),
        _ => Ok(len),
    };
    if question == STREAM {
        oracle.tell(|| format!("{} of {len} bytes move on a standard stream", moved.unwrap_or(0)));
    }
    moved
}

/// The deviations that hold for a whole run and that a healthy machine can have.
fn whole_run_deviations(rng: &mut Rng, order: Order) -> Vec<Deviation> {
    [Answer::Listing(order), Answer::Inodes(rng.seed()), Answer::MountedTimes(rng.seed())]
        .map(Deviation::throughout)
        .into()
}

impl Rules for Answer {
    fn worth(SamplerInput { profile, scope }: SamplerInput) -> u64 {
        if profile.count(LISTING) > 0 || (scope.extreme && profile.count(TRANSFER) > 0) {
            ENDLESS
        } else if profile.chosen(scope).contains(Factor::Fs) {
            FEW_WORLDS
        } else {
            0
        }
    }

    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        let mut worlds: Vec<_> = PLAIN_ORDERS.iter().map(|order| whole_run_deviations(rng, *order)).collect();
        worlds[0].push(Deviation::throughout(Answer::ShortStream));
        if input.scope.extreme {
            worlds[1].push(Deviation::throughout(Answer::Transfer(Mishap::Short)));
            for mishap in [Mishap::Interrupted, Mishap::DiskFull] {
                worlds.extend(from_both_ends(input.profile.samples(TRANSFER)).map(|transfer| {
                    vec![Deviation::new(Answer::Transfer(mishap), Span::at(transfer.occurrence))]
                }));
            }
        }
        worlds
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let plain = rng.pick(&PLAIN_ORDERS).copied().filter(|_| rng.one_in(8));
        let order = plain.unwrap_or_else(|| Order::Hashed(rng.seed()));
        world.extend(whole_run_deviations(rng, order));
        if rng.one_in(2) {
            let one = Span::at(rng.below(input.profile.count(STREAM)));
            world.push(Deviation::new(Answer::ShortStream, if rng.one_in(2) { one } else { Span::ALL }));
        }
        let mishap = rng.pick(&[Mishap::Short, Mishap::Interrupted, Mishap::DiskFull]);
        if let (Some(&mishap), true) = (mishap, input.scope.extreme) {
            let one = Span::at(rng.below(input.profile.count(TRANSFER)));
            world.push(Deviation::new(Answer::Transfer(mishap), one));
        }
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        let answers: Vec<_> = match *self {
            Answer::Listing(order) => {
                let plain = PLAIN_ORDERS.into_iter().take_while(|plain| *plain != order);
                let seed = if let Order::Hashed(seed) = order { seed } else { 0 };
                plain.chain(simpler_seeds(seed).map(Order::Hashed)).map(Answer::Listing).collect()
            }
            Answer::Inodes(seed) => simpler_seeds(seed).map(Answer::Inodes).collect(),
            Answer::MountedTimes(seed) => simpler_seeds(seed).map(Answer::MountedTimes).collect(),
            Answer::Entries { .. } => PLAIN_ORDERS.map(Answer::Listing).into(),
            Answer::ShortStream | Answer::Transfer(_) | Answer::Modified { .. } => Vec::new(),
        };
        answers.into_iter().map(|answer| Deviation::new(answer, span)).collect()
    }
}
