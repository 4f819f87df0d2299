//! The Shrinking Challenge: how often each problem reaches its known minimum, and in how many calls.
//!
//! An argument that is a number gives the count of starts, which is 100 without one.

mod problems;

use problems::PROBLEMS;
use std::collections::BTreeMap;

fn main() {
    let starts = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(100_u64);
    println!("| Problem | Integers at the start | Minimum reached | Mean calls | Hypothesis |");
    println!("|---|--:|--:|--:|--:|");
    let mut misses = BTreeMap::new();
    for problem in PROBLEMS {
        let attempts: Vec<_> = (0..starts).map(problem.attempt).collect();
        let mean =
            |of: fn(&problems::Attempt) -> u64| attempts.iter().map(of).sum::<u64>() as f64 / starts as f64;
        let missed: Vec<_> = attempts.iter().filter(|attempt| attempt.result != problem.minimum).collect();
        println!(
            "| {} | {:.0} | {} of {starts} | {:.0} | {} |",
            problem.name,
            mean(|attempt| attempt.start as u64),
            attempts.len() - missed.len(),
            mean(|attempt| attempt.calls),
            problem.hypothesis.map(|calls| format!("{calls:.0}")).unwrap_or_default(),
        );
        missed.iter().for_each(|it| *misses.entry((problem.name, it.result.clone())).or_insert(0) += 1);
    }
    for ((name, result), times) in misses {
        println!("{name} ended at {result} from {times} of the starts");
    }
}
