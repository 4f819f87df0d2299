//! `--partition`: which part of a job is this call's.

use super::bazel;
use crate::cli::Error;
use crate::cli::cases::Case;
use crate::cli::modules::Module;
use crate::engine::Stride;
use crate::report::Shard;
use crate::wasm::Test;
use ndwasm_model::token::fingerprint;
use std::fmt::Debug;
use std::str::FromStr;

const MOST_SHARDS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Split {
    /// By the test's name, so that a new test moves no other.
    Hash,
    /// In turn, so that the shards are of one size.
    Count,
}

#[derive(Clone, Copy, Debug)]
pub struct Partition {
    split: Split,
    /// Counted from one.
    number: u64,
    count: u64,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Sharding {
    /// Do only shard M of N: its tests or, with one test and --runs, its worlds. `merge` joins the reports
    #[arg(long, value_name = "hash:M/N", help_heading = None::<&str>)]
    partition: Option<Partition>,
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

impl Sharding {
    pub fn partitioner(&self, subcommand: &str) -> Result<Option<Partitioner>, Error> {
        let partition = self.partition.map_or_else(bazel::partition, |given| Ok(Some(given)))?;
        Ok(partition.map(|partition| {
            let mut job = blake3::Hasher::new();
            job.update(
                format!("{} {subcommand} {:?}", env!("CARGO_PKG_VERSION"), partition.split).as_bytes(),
            );
            Partitioner { partition, job, dealt: 0, positions: Vec::new() }
        }))
    }
}

/// Sees every test of a job in order, as each of its shards does.
pub struct Partitioner {
    pub partition: Partition,
    job: blake3::Hasher,
    dealt: usize,
    positions: Vec<usize>,
}

impl Partitioner {
    /// Whether the next test is this shard's. `options` is all that decides its result besides its module.
    pub fn deal(&mut self, module: &Module, test: &Test, options: &dyn Debug, is_everyones: bool) -> bool {
        let name = module.source.id_of(&test.name).in_full();
        let sandbox = &module.sandbox;
        self.job.update(
            format!("{name} {:?} {options:?}", (sandbox.guest().build, sandbox.declared, sandbox.limits()))
                .as_bytes(),
        );
        let Partition { split, number, count } = self.partition;
        let lot = if split == Split::Hash {
            u64::from_le_bytes(fingerprint(name.as_bytes()))
        } else {
            self.dealt as u64
        };
        let is_ours = is_everyones || lot % count + 1 == number;
        self.positions.extend(is_ours.then_some(self.dealt));
        self.dealt += 1;
        is_ours
    }

    pub fn keep_ours(&mut self, cases: &mut Vec<Case>, by_worlds: bool) {
        cases.retain(|case| self.deal(&case.module, &case.test, &case.plan, by_worlds));
    }

    pub fn shard(self) -> Shard {
        let (Partition { number, count, .. }, job) =
            (self.partition, self.job.finalize().to_hex()[..16].to_owned());
        Shard { number, count, job, tests: self.dealt, positions: self.positions, worlds: None }
    }
}
