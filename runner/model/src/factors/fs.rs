//! The `fs` factor: listing order, inode numbers, the times of mounted files, and interrupted I/O.

use super::{ENDLESS, ends, simpler_seeds};
use crate::choice::Counts;
use crate::factor::Rules;
use crate::stream::{Rng, scramble};
use crate::token::fingerprint;
use crate::{Deviation, Extent, Factor, Oracle, Question, SamplerInput, Span, units};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// One file system orders all its directories in one way, so two listings of a directory always agree.
const LISTING: Question = Question::new(Factor::Fs, 0, Extent::Run);
const INODES: Question = Question::new(Factor::Fs, 1, Extent::Run);
const MOUNTED_TIMES: Question = Question::new(Factor::Fs, 2, Extent::Run);
/// A transfer on a standard stream that a healthy machine may cut short. Samples are lengths.
const STREAM: Question = Question::new(Factor::Fs, 3, Extent::Each);
/// Any other transfer.
const TRANSFER: Question = Question::new(Factor::Fs, 4, Extent::Each).counting(Counts::WhenExtreme);

/// Only a recorded world asks these two. The resource is a mounted path.
pub const ENTRIES: Question = Question::new(Factor::Fs, 5, Extent::Run);
pub const MODIFIED: Question = Question::new(Factor::Fs, 6, Extent::Run);

/// POSIX makes a write of up to this many bytes to a pipe all or nothing.
const ATOMIC_WRITE: usize = 512;
const FEW_WORLDS: u64 = 64;

/// Another file system.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    Listing(Order),
    /// Inode numbers scrambled by this seed.
    Inodes(u32),
    /// Mounted files were last changed at times that this seed picks.
    MountedTimes(u32),
    /// A read or write on a standard stream moves half of its bytes.
    ShortStream,
    /// Trouble for any other read or write.
    Transfer(Mishap),
    /// A mounted directory is listed in this order, and then whatever else it has.
    Entries {
        directory: String,
        names: Vec<String>,
    },
    /// A mounted file was last changed this many nanoseconds after 1970.
    Modified {
        path: String,
        time: u64,
    },
}

/// An order for listings. The baseline's is by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    Reversed,
    /// As tmpfs lists.
    NewestFirst,
    /// As XFS and Btrfs list.
    OldestFirst,
    /// By a seeded hash of the name, as ext4 and APFS list.
    Hashed(u32),
}

/// What can befall one read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mishap {
    Short,
    Interrupted,
    /// Only a write to a file meets this.
    DiskFull,
}

/// A read or write that is about to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    StreamRead,
    StreamWrite,
    FileRead,
    FileWrite,
}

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

/// Gives the function from the baseline's inode numbers to this world's. It is one to one.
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

/// The deviations that last a whole run, and that a healthy machine has.
fn lasting(rng: &mut Rng, order: Order) -> Vec<Deviation> {
    [Answer::Listing(order), Answer::Inodes(rng.seed()), Answer::MountedTimes(rng.seed())]
        .map(Deviation::throughout)
        .into()
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Listing(_) => LISTING,
            Answer::Inodes(_) => INODES,
            Answer::MountedTimes(_) => MOUNTED_TIMES,
            Answer::ShortStream => STREAM,
            Answer::Transfer(_) => TRANSFER,
            Answer::Entries { .. } => ENTRIES,
            Answer::Modified { .. } => MODIFIED,
        }
    }

    fn resource(&self) -> &str {
        match self {
            Answer::Entries { directory: path, .. } | Answer::Modified { path, .. } => path,
            _ => "",
        }
    }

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
        let mut worlds: Vec<_> = PLAIN_ORDERS.iter().map(|order| lasting(rng, *order)).collect();
        worlds[0].push(Deviation::throughout(Answer::ShortStream));
        if input.scope.extreme {
            worlds[1].push(Deviation::throughout(Answer::Transfer(Mishap::Short)));
            for mishap in [Mishap::Interrupted, Mishap::DiskFull] {
                worlds.extend(ends(input.profile.samples(TRANSFER)).map(|transfer| {
                    vec![Deviation::new(Answer::Transfer(mishap), Span::at(transfer.occurrence))]
                }));
            }
        }
        worlds
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        let plain = rng.pick(&PLAIN_ORDERS).copied().filter(|_| rng.one_in(8));
        let order = plain.unwrap_or_else(|| Order::Hashed(rng.seed()));
        world.extend(lasting(rng, order));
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

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::Listing(Order::Reversed) => "a directory is listed in reverse order of name",
            Answer::Listing(Order::NewestFirst) => "a directory is listed newest entry first",
            Answer::Listing(Order::OldestFirst) => "a directory is listed oldest entry first",
            Answer::Listing(Order::Hashed(_)) => "a directory is listed in another order",
            Answer::Entries { directory, .. } => {
                return format!("{directory} is listed in the order that the recorded machine had");
            }
            Answer::Modified { path, time } => {
                let date = jiff::Timestamp::from_nanosecond((*time).into()).unwrap_or_default();
                return format!("{path} was last changed at {date}");
            }
            Answer::Inodes(_) => "files have other inode numbers",
            Answer::MountedTimes(_) => "mounted files were last changed at other times",
            Answer::ShortStream => "a read or write on a standard stream moves only some bytes",
            Answer::Transfer(Mishap::Short) => "a read or write moves only some of its bytes",
            Answer::Transfer(Mishap::Interrupted) => "a read or write is interrupted (EINTR)",
            Answer::Transfer(Mishap::DiskFull) => "a write finds the disk full (ENOSPC)",
        }
        .to_owned()
    }

    fn rarity(&self) -> u32 {
        match self {
            Answer::ShortStream => 3,
            Answer::Transfer(_) => 7,
            _ => 1,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Listing(_) | Answer::Entries { .. } => "sort the entries: a listing has no set order",
            Answer::Inodes(_) => "compare inode numbers for equality only",
            Answer::MountedTimes(_) | Answer::Modified { .. } => {
                "a checkout does not keep file times: set them in the test"
            }
            Answer::Transfer(Mishap::DiskFull) => "handle the error of the write",
            Answer::ShortStream | Answer::Transfer(_) => {
                "use `read_exact`, `read_to_end` or `write_all`, which go on until they are done"
            }
        }
    }
}
