//! The flakes and the unbuilt targets that `ndwasm.toml` accepts.

use super::call::Call;
use super::config::Pattern;
use crate::report::{Report, Unbuilt, Verdict};

/// An entry without a wildcard was written for one thing. If it fits several, there is no telling which is the new one,
/// so it accepts none. Gives the note that says so.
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

/// Marks them, and points out each entry that has none left.
pub fn accept(call: &Call, report: &mut Report) {
    accept_targets(call, &mut report.unbuilt);
    let mut reasons = vec![None; report.tests.len()];
    for (pattern, reason) in &call.config.accepted {
        let matched =
            Vec::from_iter(report.tests.iter().enumerate().filter(|(_, test)| pattern.matches(&test.id())));
        let flaky = Vec::from_iter(matched.iter().filter(|(_, test)| test.verdict == Verdict::Flaky));
        let passes =
            matched.iter().any(|(_, test)| matches!(test.verdict, Verdict::Stable | Verdict::Deterministic));
        let ambiguity = ambiguity(pattern, flaky.iter().map(|(_, test)| test.id().in_full()).collect());
        for (index, _) in &flaky {
            let known = &mut reasons[*index];
            *known = known.flatten().map(Some).or(Some(ambiguity.is_none().then_some(reason)));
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
    // A test that no entry fits keeps what a merged report says of it.
    for (test, reason) in report.tests.iter_mut().zip(reasons) {
        test.accepted = reason.map_or(test.accepted.take(), |reason| reason.cloned());
    }
}

/// A library and its binary often share a name and a reason, so a target's name stands for all that have it.
pub fn accept_targets(call: &Call, targets: &mut [Unbuilt]) {
    for (pattern, reason) in &call.config.accepted_targets {
        for target in targets.iter_mut().filter(|target| pattern.matches_target(&target.id())) {
            target.accepted.get_or_insert_with(|| reason.clone());
        }
    }
}
