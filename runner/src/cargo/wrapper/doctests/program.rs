//! Writes a doctest as a crate in which each line of its code has the line and the column that it has in the source.

use super::extract::{Doctest, Wrapper};
use super::locate::Position;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

/// The crate, as rustdoc would compile it. `positions` are those of the lines of its original code.
pub fn source(doctest: &Doctest, positions: &[Position]) -> String {
    let (crate_level, code, wrapper) = match &doctest.parts {
        Some(parts) => (&*parts.crate_level, &parts.code, parts.wrapper.as_ref()),
        None => ("", &doctest.original_code, None),
    };
    // An `Err` is returned and not unwrapped, since no line of the user's would be the place of that panic.
    let (open, close) = match wrapper {
        Some(Wrapper { returns_result: true }) => {
            (" fn main() -> ::std::result::Result<(), impl ::std::fmt::Debug> {", "\n}")
        }
        Some(_) => (" fn main() {", "\n}"),
        None => ("", ""),
    };
    // There may be only one line above the code.
    let head =
        crate_level.parse::<TokenStream>().map_or(format!("{crate_level}\n"), |it| it.to_string()) + open;
    let positions = positions_of(code, &doctest.original_code, positions);
    let opening = positions.first().map_or(1, |first| first.line.saturating_sub(1));
    let mut text = "\n".repeat(opening.saturating_sub(1)) + &head;
    let mut line = 1 + text.matches('\n').count();

    let verbatim = lines_in_literals(code);
    for (index, (code, position)) in code.split('\n').zip(positions).enumerate() {
        let is_verbatim = verbatim.as_ref().is_none_or(|lines| lines.contains(&index));
        let least = usize::from(index > 0);
        let breaks = if is_verbatim && index > 0 { 1 } else { position.line.saturating_sub(line).max(least) };
        text += &"\n".repeat(breaks);
        line += breaks;
        text += &if is_verbatim { code.to_owned() } else { " ".repeat(position.indent) + code.trim_start() };
    }
    text + close
}

/// The position of each line of `code`, which is `original` without what rustdoc has moved to the top.
fn positions_of(code: &str, original: &str, positions: &[Position]) -> Vec<Position> {
    let original = Vec::from_iter(original.lines().map(str::trim).zip(positions));
    let (mut rest, mut last) = (&original[..], Position { line: 0, indent: 0 });
    let position = |code: &str| {
        let code = code.trim();
        let is_it = |line: &str| line.contains(code) && (code.starts_with("//") || !line.starts_with("//"));
        match rest.iter().position(|(line, _)| is_it(line)).filter(|_| !code.is_empty()) {
            Some(index) => {
                let (line, position) = rest[index];
                let before = line.split(code).next().unwrap_or_default().chars().count();
                (rest, last) =
                    (&rest[index + 1..], Position { indent: position.indent + before, ..*position });
            }
            None => last = Position { line: last.line + 1, indent: 0 },
        }
        last
    };
    code.split('\n').map(position).collect()
}

/// The indices of the lines that begin inside a literal, and so cannot be moved. `None` if `code` is not made of tokens.
fn lines_in_literals(code: &str) -> Option<BTreeSet<usize>> {
    let (mut pending, mut lines) = (vec![code.parse::<TokenStream>().ok()?], BTreeSet::new());
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Group(group) => pending.push(group.stream()),
                // These count from 1, so as indices they are those of the lines after the first.
                TokenTree::Literal(it) => lines.extend(it.span().start().line..it.span().end().line),
                _ => {}
            }
        }
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// The crate for a block whose code begins at `first` with an indent of 4.
    fn laid_out(first: usize, original: &str, crate_level: &str, code: &str) -> String {
        let attributes = json!({ "ignore": "None", "should_panic": false, "no_run": false, "compile_fail": false,
            "test_harness": false, "standalone_crate": false });
        let parts =
            json!({ "crate_level": crate_level, "code": code, "wrapper": { "returns_result": false } });
        let doctest = json!({ "name": "", "file": "", "line": 0, "doctest_attributes": attributes,
            "original_code": original, "doctest_code": parts });
        let positions = original.lines().zip(first..).map(|(_, line)| Position { line, indent: 4 });
        source(&serde_json::from_value(doctest).unwrap(), &Vec::from_iter(positions))
    }

    #[test]
    fn what_moves_to_the_top_leaves_a_gap() {
        let original = "// a();\n#![no_implicit_prelude]\na();\nextern crate x; b();";
        let text =
            laid_out(2, original, "// a();\n#![no_implicit_prelude]\nextern crate x;\n", "a();\n b();");
        let lines = Vec::from_iter(text.lines());
        assert_eq!(lines[..3], ["", "", "#! [no_implicit_prelude] extern crate x ; fn main() {"]);
        assert_eq!(lines[3..], ["    a();", "                    b();", "}"]);
    }

    #[test]
    fn a_string_of_several_lines_keeps_its_text() {
        let code = "let a = \"x\n  y\n\nz\";\nb();";
        assert_eq!(laid_out(2, code, "", code), " fn main() {\n    let a = \"x\n  y\n\nz\";\n    b();\n}");
    }
}
