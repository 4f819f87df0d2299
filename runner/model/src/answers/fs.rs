//! The questions of the `fs` factor, and its deviating answers.

use super::describe::Describe;
use crate::choice::CountsAsChoice;
use crate::{Extent, Factor, Question, Span};
use serde::{Deserialize, Serialize};

/// The order of directory listings. A file system orders all its directories in one way, so the answer
/// holds for the whole run.
pub(crate) const LISTING: Question = Question::new(Factor::Fs, 0, Extent::Run);
pub(crate) const INODES: Question = Question::new(Factor::Fs, 1, Extent::Run);
pub(crate) const MOUNTED_TIMES: Question = Question::new(Factor::Fs, 2, Extent::Run);
/// A read or write on a standard stream, which even a healthy machine may cut short. Samples are lengths.
pub(crate) const STREAM: Question = Question::new(Factor::Fs, 3, Extent::Each);
/// Any other read or write.
pub(crate) const TRANSFER: Question =
    Question::new(Factor::Fs, 4, Extent::Each).counting(CountsAsChoice::WhenExtreme);
/// The order of one mounted directory, whose path is the resource. Only a recorded world answers this.
pub const ENTRIES: Question = Question::new(Factor::Fs, 5, Extent::Run);
/// When one mounted file was last changed. Only a recorded world answers this.
pub const MODIFIED: Question = Question::new(Factor::Fs, 6, Extent::Run);

/// How the file system differs from the baseline's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    Listing(Order),
    /// Inode numbers scrambled by this seed.
    Inodes(u32),
    /// Mounted files were last changed at times that this seed picks.
    MountedTimes(u32),
    /// A read or write on a standard stream moves half of its bytes.
    ShortStream,
    /// Any other read or write goes wrong in this way.
    Transfer(Mishap),
    /// A mounted directory lists these names first, in this order, and then any others that it has.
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

/// How one read or write can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mishap {
    Short,
    Interrupted,
    /// This affects only a write to a file.
    DiskFull,
}

impl Describe for Answer {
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
