//! Shows where two texts part.

use crate::report::text;
use similar::{Algorithm, DiffTag};

/// Only this many lines are compared, from the first that differs, since a diff can take quadratic time.
const COMPARED_LINES: usize = 200;
/// These three keep a diff small enough to stand inside a finding on one screen.
const SHOWN_LINES: usize = 16;
const CONTEXT_LINES: usize = 2;
const LONGEST_LINE: usize = 200;

/// A short diff that starts just before the first line that differs.
pub fn diff(texts: &[Vec<u8>; 2]) -> Vec<String> {
    let [old, new] = texts.each_ref().map(|text| text.split_inclusive(|byte| *byte == b'\n'));
    let same = old.clone().zip(new.clone()).take_while(|(a, b)| a == b).count();
    let skipped = same.saturating_sub(CONTEXT_LINES);
    let [old, new] = [old, new].map(|lines| lines.skip(skipped).take(COMPARED_LINES).collect::<Vec<_>>());
    // Of long lines, the part around the first difference is shown.
    let first = old.get(same - skipped).zip(new.get(same - skipped));
    let column = first.map_or(0, |(a, b)| a.iter().zip(*b).take_while(|(a, b)| a == b).count());
    let from = if column > LONGEST_LINE - 40 { column - 40 } else { 0 };
    let shown = |sign: char, line: &&[u8]| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let (dots, line) = line.get(from..).filter(|_| from > 0).map_or(("", line), |rest| ("...", rest));
        format!(
            "{sign}{dots}{}",
            text::cut(&text::decode(&line[..line.len().min(2 * LONGEST_LINE)]), LONGEST_LINE)
        )
    };
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let mut lines = Vec::new();
    for operation in similar::group_diff_ops(operations, CONTEXT_LINES).into_iter().flatten() {
        let (tag, removed, added) = operation.as_tag_tuple();
        let sign = if tag == DiffTag::Equal { ' ' } else { '-' };
        lines.extend(old[removed].iter().take(SHOWN_LINES / 2 - 1).map(|line| shown(sign, line)));
        lines.extend(
            new[added].iter().filter(|_| sign == '-').take(SHOWN_LINES / 2 - 1).map(|line| shown('+', line)),
        );
    }
    if lines.len() > SHOWN_LINES {
        lines.truncate(SHOWN_LINES);
        lines.push(" ...".to_owned());
    }
    lines
}
