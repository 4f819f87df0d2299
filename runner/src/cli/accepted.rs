//! The flakes that `ndwasm.toml` accepts.

use super::call::Call;
use crate::report::{Report, Verdict};

/// Marks them, and points out each entry that has none left.
pub fn accept(call: &Call, report: &mut Report) {
    for (pattern, reason) in &call.config.accepted {
        let (mut flaky, mut passing) = (false, false);
        for test in report.tests.iter_mut().filter(|test| pattern.matches(&test.module, &test.name)) {
            passing |= matches!(test.verdict, Verdict::Stable | Verdict::Deterministic);
            if test.verdict == Verdict::Flaky {
                test.accepted.get_or_insert_with(|| reason.clone());
                flaky = true;
            }
        }
        // In a shard, a flake that it matches may be another shard's.
        if passing && !flaky && report.shard.is_none() {
            let text = &pattern.text;
            report.notes.push(format!(
                "`{text}` is accepted in ndwasm.toml, but is no longer flaky; remove its entry"
            ));
        }
    }
}
