//! AFL's stability: the share of the code that a test runs which it runs alike in every world.

use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::subject::Subject;
use crate::wasm::{BlockCoverage, CodeAddress, HostError};
use ndwasm_model::{Factor, FactorSet, Sampler, World};
use std::collections::BTreeSet;

/// A test gets up to this many sampled worlds. They run with probes and on top of its check, so they are few.
const WORLDS: u64 = 32;

pub struct Stability {
    pub runs: u64,
    /// The blocks that any world ran, and those of them that all ran about equally often.
    pub covered: usize,
    pub stable: usize,
    /// The last block that the baseline shares with the first world that takes another way.
    pub last_shared: Option<CodeAddress>,
}

/// AFL's classes: 0, 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more.
fn class(count: Option<&u64>) -> usize {
    [0, 1, 2, 3, 7, 15, 31, 127].partition_point(|most| most < count.unwrap_or(&0))
}

fn last_shared_block(ours: &BlockCoverage, theirs: &BlockCoverage) -> Option<CodeAddress> {
    ours.threads.iter().find_map(|(thread, ours)| {
        let theirs = theirs.threads.get(thread).filter(|theirs| *theirs != ours)?;
        let same = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
        ours.get(same.saturating_sub(1)).copied()
    })
}

/// `subject` must have probes. `known` are worlds that disagree, which sampling so few might miss.
pub fn stability(subject: &dyn Subject, plan: &Plan, known: Vec<World>) -> Result<Stability, HostError> {
    let context = TestContext::begin(subject, plan)?;
    let (ours, factors) = (&context.baseline.coverage, plan.factors.without(FactorSet::only(Factor::Order)));
    let sampler = Sampler::new(subject.name(), plan.seed, factors, context.input());
    let sampled =
        (1..=WORLDS.min(context.worth(factors, &context.baseline.profile))).map(|k| sampler.world(k));
    let (mut unstable, mut first, mut runs) = (BTreeSet::new(), None, 1);
    for world in known.into_iter().chain(sampled) {
        let theirs = context.run(world)?.coverage;
        let blocks = ours.counts.keys().chain(theirs.counts.keys());
        unstable.extend(
            blocks.filter(|block| class(ours.counts.get(block)) != class(theirs.counts.get(block))).copied(),
        );
        first = first.or_else(|| last_shared_block(ours, &theirs));
        runs += 1;
    }
    let stable = ours.counts.keys().filter(|block| !unstable.contains(block)).count();
    Ok(Stability { runs, covered: stable + unstable.len(), stable, last_shared: first })
}
