//! How four ways to reduce a flaky test keep its probability, over 100 seeds.
//!
//! An argument that ends in `.svg` names a file for the plot, and a number is the first seed.

mod experiment;
mod plot;

use experiment::{Ending, METHODS, TARGET};

const SEEDS: u64 = 100;

fn main() {
    let first = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(0);
    let rows = METHODS.map(|(name, method)| {
        (name, Vec::from_iter((first..first + SEEDS).map(|seed| experiment::reduce(method, seed))))
    });
    println!("| Method | At or above {TARGET} | Mean probability | Mean steps | Mean runs |");
    println!("|---|--:|--:|--:|--:|");
    for (name, endings) in &rows {
        let mean = |of: fn(&Ending) -> f64| endings.iter().map(of).sum::<f64>() / SEEDS as f64;
        println!(
            "| {name} | {} of {SEEDS} | {:.2} | {:.1} | {:.0} |",
            endings.iter().filter(|ending| ending.probability >= TARGET).count(),
            mean(|ending| ending.probability),
            mean(|ending| ending.steps as f64),
            mean(|ending| ending.runs as f64),
        );
    }
    if let Some(path) = std::env::args().find(|word| word.ends_with(".svg")) {
        std::fs::write(&path, plot::svg(&rows))
            .unwrap_or_else(|error| panic!("cannot write {path}: {error}"));
    }
}
