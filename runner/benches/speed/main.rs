//! ndwasm's speed and memory on the Linux target, each row beside its peer from the same run.
//!
//! `cargo bench --bench speed [-- ROW...]` needs `cargo nextest` and GNU `time`, and has Cargo get Shuttle, tokio and
//! rayon. Its guests are left under `target/tmp/speed`. The rows for real crates are those of `--bench crates`.

mod budget;
mod growth;
mod measure;
mod row;
mod shuttle;
mod suites;
mod worlds;

use row::Row;

type Rows = fn() -> Vec<Row>;

const ROWS: &[(&str, Rows)] = &[
    ("small", worlds::small_tests),
    ("kinds", worlds::of_each_kind),
    ("shuttle", shuttle::rows),
    ("compute", worlds::computing),
    ("suite", suites::pure),
    ("mount", suites::mount),
    ("budget", budget::rows),
    ("memory", growth::memory),
    ("growth", growth::tenfold),
];

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    println!("{}", row::HEADING);
    for (_, rows) in ROWS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        rows().iter().for_each(|row| println!("{row}"));
    }
}
