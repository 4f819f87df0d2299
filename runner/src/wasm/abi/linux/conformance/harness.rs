//! What both tests do round their sequences: get a process to themselves, and reduce and report each difference.

use super::call::Call;
use std::collections::BTreeMap;
use std::process::Command;

/// How many sequences to play. It also tells a test that it has a process to itself.
const SEQUENCES: &str = "NDWASM_CONFORMANCE_SEQUENCES";

/// The first call of a sequence that has two answers.
pub struct Difference {
    pub place: usize,
    pub ours: String,
    pub real: String,
}

impl Difference {
    pub fn between(ours: &[String], real: &[String]) -> Option<Difference> {
        let place = ours.iter().zip(real).position(|(ours, real)| ours != real)?;
        Some(Difference { place, ours: ours[place].clone(), real: real[place].clone() })
    }
}

/// How many sequences this process is to play. The calls change the process, so without that order the test starts itself again,
/// through `launcher` if that has any words, and gives `None` once that has passed.
pub fn sequences_to_play(usual: u64, launcher: &[&str]) -> Option<u64> {
    if let Ok(count) = std::env::var(SEQUENCES) {
        return Some(count.parse().unwrap());
    }
    let (name, own) = (std::thread::current().name().unwrap().to_owned(), std::env::current_exe().unwrap());
    let words = [launcher, &[own.to_str().unwrap(), "--exact", &name]].concat();
    let output = Command::new(words[0]).args(&words[1..]).env(SEQUENCES, usual.to_string()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    None
}

/// Drops each call that the difference does not need.
fn reduce(mut calls: Vec<Call>, difference: &dyn Fn(&[Call]) -> Option<Difference>) -> Vec<Call> {
    for index in (0..calls.len() - 1).rev() {
        let without = [&calls[..index], &calls[index + 1..]].concat();
        if difference(&without).is_some_and(|it| it.place + 1 == without.len()) {
            calls = without;
        }
    }
    calls
}

/// Fails with one reduced example of each kind of difference.
pub fn compare(
    count: u64,
    sequence: &dyn Fn(u64) -> Vec<Call>,
    difference: &dyn Fn(&[Call]) -> Option<Difference>,
) {
    let mut kinds = BTreeMap::new();
    for seed in 0..count {
        let calls = sequence(seed);
        let Some(first) = difference(&calls) else { continue };
        let starts = [&first.ours, &first.real].map(|answer| String::from_iter(answer.chars().take(4)));
        kinds.entry((calls[first.place].number, starts)).or_insert_with(|| {
            let calls = reduce(calls[..=first.place].to_vec(), difference);
            let Difference { ours, real, .. } = difference(&calls).unwrap_or(first);
            format!("seed {seed}: {calls:?}\n  gives      {ours}\n  and really {real}\n")
        });
    }
    assert!(kinds.is_empty(), "{}", kinds.into_values().collect::<String>());
}
