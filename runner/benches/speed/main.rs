//! ndwasm's speed and memory, each row beside its peer from the same run.
//!
//! `cargo bench --bench speed [-- ROW...]` needs `cargo nextest` and GNU `time`, and has Cargo get Shuttle
//! and semver. Its guests are left under `target/tmp/speed`.

mod budget;
mod floor;
mod growth;
mod measure;
mod published;
mod shuttle;
mod suites;
mod worlds;

use measure::Row;

type Rows = fn() -> Vec<Row>;

const ROWS: &[(&str, Rows)] = &[
    ("stress", worlds::beside_stress),
    ("wasi", worlds::beside_wasi),
    ("floor", worlds::beside_floor),
    ("size", worlds::in_a_large_binary),
    ("jobs", worlds::on_two_jobs),
    ("compute", worlds::computing),
    ("threads", worlds::with_threads),
    ("shuttle", shuttle::rows),
    ("semver", suites::semver),
    ("suite", suites::pure),
    ("mount", suites::mount),
    ("budget", budget::rows),
    ("memory", growth::memory),
    ("growth", growth::tenfold),
];

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    println!("| Measure | Ours | Peer | Its figure | Ratio | Target | Met |\n|---|---|---|---|---|---|---|");
    for (_, rows) in ROWS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        rows().iter().for_each(|row| println!("{row}"));
    }
}
