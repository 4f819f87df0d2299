//! `--partition`: which part of a job is this call's.

use crate::engine::Stride;
use std::fmt::Debug;
use std::str::FromStr;

/// More than any CI system runs, and few enough for `merge` to look for each.
const MOST_SHARDS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// By the test's name, so that a new test moves no other.
    Hash,
    /// In turn, so that the shards are of one size.
    Count,
}

#[derive(Clone, Copy, Debug)]
pub struct Partition {
    pub split: Split,
    /// Counted from one.
    pub number: u64,
    pub count: u64,
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Partition, String> {
        let (kind, numbers) = text.split_once(':').unwrap_or(("hash", text));
        let split = match kind {
            "hash" => Some(Split::Hash),
            "count" | "slice" => Some(Split::Count),
            _ => None,
        };
        let part = || {
            let (number, count) = numbers.split_once('/')?;
            Some(Partition {
                split: split?,
                ..Partition::by_count(number.parse().ok()?, count.parse().ok()?)?
            })
        };
        part().ok_or_else(|| {
            format!("give hash:M/N or count:M/N, with M from 1 to N and N up to {MOST_SHARDS}")
        })
    }
}

impl Partition {
    pub fn by_count(number: u64, count: u64) -> Option<Partition> {
        ((1..=count).contains(&number) && count <= MOST_SHARDS).then_some(Partition {
            split: Split::Count,
            number,
            count,
        })
    }

    pub fn stride(self) -> Stride {
        Stride { index: self.number - 1, count: self.count }
    }
}
