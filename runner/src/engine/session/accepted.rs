//! The flakes and the unbuilt targets that `ndwasm.toml` accepts.

use super::config::file::{Accepted, Config};
use super::config::pattern::Pattern;
use crate::report::{Report, Unbuilt, Verdict};

/// An entry without a wildcard was written for one test or target. If it fits several, one of them is new and there is no
/// telling which, so it accepts none. Returns the note that says so.
fn ambiguity(pattern: &Pattern, mut full_names: Vec<String>) -> Option<String> {
    full_names.dedup();
    (pattern.is_for_one() && full_names.len() > 1).then(|| {
        format!(
            "`{}` in ndwasm.toml accepts nothing, since it fits {}; give one of those names, or use `*` to mean all",
            pattern.text,
            Vec::from_iter(full_names.iter().map(|name| format!("`{name}`"))).join(" and ")
        )
    })
}

/// Marks the accepted flakes and targets, and adds a note for each entry that is no longer needed.
pub fn accept(config: &Config, report: &mut Report) {
    report.notes.extend(accept_targets(config, &mut report.unbuilt));
    // A test that no entry fits keeps what a merged report says of it.
    for test in
        report.tests.iter_mut().filter(|test| config.accepted.iter().any(|it| it.pattern.matches(&test.id())))
    {
        test.accepted = None;
    }
    for Accepted { pattern, reason } in &config.accepted {
        let matched = report.tests.iter_mut().filter(|test| pattern.matches(&test.id()));
        let (mut flaky, others): (Vec<_>, Vec<_>) = matched.partition(|test| test.verdict == Verdict::Flaky);
        let passes =
            others.iter().any(|test| matches!(test.verdict, Verdict::Stable | Verdict::Deterministic));
        let ambiguity = ambiguity(pattern, flaky.iter().map(|test| test.id().in_full()).collect());
        if ambiguity.is_none() {
            flaky.iter_mut().for_each(|test| _ = test.accepted.get_or_insert_with(|| reason.clone()));
        }
        // In a shard, a flake that it matches may be another shard's.
        if report.shard.is_none() {
            let is_spent = passes && flaky.is_empty();
            let spent = || {
                format!(
                    "`{}` is accepted in ndwasm.toml, but is no longer flaky; remove its entry",
                    pattern.text
                )
            };
            report.notes.extend(ambiguity.or_else(|| is_spent.then(spent)));
        }
    }
}

/// Marks the targets, and gives the notes on entries that fit several. A library and its binary often share a name and
/// a reason, so within one package a name stands for all that have it.
pub fn accept_targets(config: &Config, targets: &mut [Unbuilt]) -> Vec<String> {
    let mut notes = Vec::new();
    for Accepted { pattern, reason } in &config.accepted_targets {
        let matched =
            Vec::from_iter(targets.iter_mut().filter(|target| pattern.matches_target(&target.id())));
        let names = matched.iter().map(|target| format!("{}::{}", target.package, target.module));
        match ambiguity(pattern, names.collect()) {
            Some(note) => notes.push(note),
            None => matched
                .into_iter()
                .for_each(|target| _ = target.accepted.get_or_insert_with(|| reason.clone())),
        }
    }
    notes
}
