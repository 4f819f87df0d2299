//! Deals the tests of a job out to its shards.

use super::config::partition::{Partition, Split};
use super::loading::cases::Case;
use super::loading::modules::Module;
use crate::report::Shard;
use crate::wasm::Test;
use ndwasm_model::token::fingerprint;
use std::fmt::Debug;

/// It is given all tests of the job, in the same order in every shard, so that the shards agree on who has which.
pub struct Partitioner {
    pub partition: Partition,
    job: blake3::Hasher,
    dealt: usize,
    positions: Vec<usize>,
}

impl Partitioner {
    /// `task` describes the work, so that the shards of different jobs can be told apart.
    pub fn new(partition: Partition, task: &str) -> Partitioner {
        let mut job = blake3::Hasher::new();
        job.update(format!("{} {task} {:?}", env!("CARGO_PKG_VERSION"), partition.split).as_bytes());
        Partitioner { partition, job, dealt: 0, positions: Vec::new() }
    }

    /// Whether the next test is this shard's. `options` is all that decides its result besides its module.
    pub fn deal(
        &mut self,
        module: &Module,
        test: &Test,
        options: &dyn Debug,
        is_in_every_shard: bool,
    ) -> bool {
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
        let is_ours = is_in_every_shard || lot % count + 1 == number;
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
