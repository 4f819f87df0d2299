//! The experiment of Groce and Holmes ("Does It Always Do That?", section II-C), in which a
//! test's true probability is known.

use fastrand::Rng;
use ndwasm::reduce::{Probability, Reducer, by_chance};

pub const TARGET: f64 = 0.5;
const STEPS: usize = 500;
const SLOTS: usize = 5;
/// The chance that each operation is nondeterministic.
const OPERATIONS: [f64; 3] = [0.01, 0.05, 0.10];

/// Stores an operation's value in an empty slot, or clears a full one. Otherwise it is skipped.
#[derive(Clone, Copy)]
struct Step {
    slot: usize,
    operation: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Method {
    /// A candidate need only be able to go wrong, which exact replay makes certain.
    Plain,
    Batches {
        samples: u64,
        replications: u64,
    },
    Sequential,
}

pub const METHODS: [(&str, Method); 4] = [
    ("Plain reduction", Method::Plain),
    ("100 samples, 1 replication", Method::Batches { samples: 100, replications: 1 }),
    ("10 samples, 10 replications", Method::Batches { samples: 10, replications: 10 }),
    ("Sequential test", Method::Sequential),
];

/// How one reduction ended.
pub struct Ending {
    /// The true chance that its result is nondeterministic.
    pub probability: f64,
    pub steps: usize,
    /// All executions of a test, those of last checks too.
    pub runs: u64,
}

fn generate(seed: u64) -> Vec<Step> {
    let (mut rng, mut is_full) = (Rng::with_seed(seed), [false; SLOTS]);
    let step = |_| {
        let slot = rng.usize(..SLOTS);
        is_full[slot] = !is_full[slot];
        Step { slot, operation: is_full[slot].then(|| OPERATIONS[rng.usize(..OPERATIONS.len())]) }
    };
    (0..STEPS).map(step).collect()
}

/// The chances of the operations that a test carries out.
fn chances(test: &[Step]) -> impl Iterator<Item = f64> {
    let mut is_full = [false; SLOTS];
    test.iter().filter_map(move |step| {
        let was_full = std::mem::replace(&mut is_full[step.slot], step.operation.is_some());
        step.operation.filter(|_| !was_full)
    })
}

fn probability(test: &[Step]) -> f64 {
    1.0 - chances(test).map(|chance| 1.0 - chance).product::<f64>()
}

pub fn reduce(method: Method, seed: u64) -> Ending {
    let test = generate(seed);
    let reducer = Reducer::items(&test).jobs(1);
    let mut trial = by_chance(|test: &Vec<Step>, trial| {
        let mut rng = Rng::with_seed(trial ^ seed.rotate_left(32));
        chances(test).any(|chance| rng.f64() < chance)
    });
    let target = Probability::at_least(TARGET).expect("it is a share");
    let (test, runs) = match method {
        Method::Plain => {
            let reduced = reducer.run(&mut |test: &Vec<Step>| probability(test) > 0.0);
            (reduced.value, reduced.calls)
        }
        Method::Batches { samples, replications } => {
            let likely = reducer.run_likely(target.in_batches(samples, replications), &mut trial);
            (likely.reduced.value, likely.trials)
        }
        Method::Sequential => {
            let likely = reducer.run_likely(target, &mut trial);
            (likely.reduced.value, likely.trials)
        }
    };
    Ending { probability: probability(&test), steps: test.len(), runs }
}
