//! Finds the lines of a doctest in the source.
//!
//! rustdoc counts the lines of an item's whole documentation from where that begins. So its place is wrong after an
//! included file or an attribute between two comments, and in a `/** */` comment. The code's own text is looked for instead.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// If a macro has written some of a doctest, its other lines are looked for no further apart than this.
const NEARBY: usize = 8;

/// Where one line of a doctest is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// How many characters come before its first that is no white space.
    pub indent: usize,
}

#[derive(Debug, PartialEq)]
pub struct Located {
    pub file: String,
    /// One for each line of the code.
    pub lines: Vec<Position>,
}

/// The lines of each file of a crate.
pub struct Sources(BTreeMap<PathBuf, Vec<String>>);

impl Sources {
    pub fn read(files: impl Iterator<Item = PathBuf>) -> Sources {
        let mut sources = BTreeMap::new();
        for file in files {
            sources.entry(file).or_insert_with_key(|file| {
                let text = std::fs::read_to_string(file).unwrap_or_default();
                text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
            });
        }
        Sources(sources)
    }

    /// The place of `code`, whose block rustdoc takes to open at `line` of `file`.
    pub fn locate(&self, file: &Path, line: usize, code: &str) -> Located {
        let code = Vec::from_iter(code.lines().map(str::trim));
        let own = self.0.get(file).map_or(&[][..], Vec::as_slice);
        let whole = |source: &[String], near: Option<usize>| {
            let starts = (0..source.len()).filter(|start| {
                // A block that is only indented begins at the line which rustdoc gives.
                near.is_some_and(|line| start + 1 == line)
                    || start.checked_sub(1).is_some_and(|it| is_fence(&source[it]))
            });
            let blocks = starts.filter_map(|start| Some((start, block_at(source, start, &code)?)));
            blocks.min_by_key(|(start, _)| start.abs_diff(near.unwrap_or(0))).map(|(_, lines)| lines)
        };
        let elsewhere = || self.0.iter().find_map(|(file, source)| Some((&**file, whole(source, None)?)));
        let (file, lines) = (whole(own, Some(line)).map(|lines| (file, lines)))
            .or_else(elsewhere)
            .unwrap_or_else(|| (file, scattered(own, line, &code)));
        Located { file: direct(file).to_string_lossy().into_owned(), lines }
    }
}

fn is_fence(line: &str) -> bool {
    line.contains("```") || line.contains("~~~")
}

/// The indent of `code` in a line of the source, if it is all that the line has besides the marks of a comment.
fn indent_in(source: &str, code: &str) -> Option<usize> {
    let before = source.trim_end().strip_suffix(code)?;
    before.chars().all(|it| it.is_whitespace() || "/!*#>".contains(it)).then(|| before.chars().count())
}

/// The positions of `code`, if the lines from the index `start` on are just that.
fn block_at(source: &[String], start: usize, code: &[&str]) -> Option<Vec<Position>> {
    let position = |(code, index): (&&str, usize)| {
        Some(Position { line: index + 1, indent: indent_in(source.get(index)?, code)? })
    };
    code.iter().zip(start..).map(position).collect()
}

/// The positions of code that is not in one piece. A line that is not found is taken to follow the one before it.
fn scattered(source: &[String], opening: usize, code: &[&str]) -> Vec<Position> {
    let mut next = opening;
    let position = |code: &&str| {
        let mut nearby = source.iter().enumerate().skip(next).take(NEARBY).filter(|_| !code.is_empty());
        let found = nearby.find_map(|(index, line)| {
            let in_attribute = || Some(line[..line.find(&format!("{code}\"]"))?].chars().count());
            Some((index, indent_in(line, code).or_else(in_attribute)?))
        });
        let (index, indent) = found.unwrap_or((next, 0));
        next = index + 1;
        Position { line: index + 1, indent }
    };
    code.iter().map(position).collect()
}

/// `README.md` for `src/../README.md`, which is how editors and CI systems know the file.
fn direct(file: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in file.components() {
        match (part, short.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => _ = short.pop(),
            _ => short.push(part),
        }
    }
    if same_file::is_same_file(file, &short).unwrap_or(false) { short } else { file.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate(files: &[(&str, &str)], line: usize, code: &str) -> (String, Vec<(usize, usize)>) {
        let lines = |text: &str| text.lines().map(str::to_owned).collect();
        let sources = Sources(files.iter().map(|(name, text)| (name.into(), lines(text))).collect());
        let Located { file, lines } = sources.locate(files[0].0.as_ref(), line, code);
        (file, lines.iter().map(|it| (it.line, it.indent)).collect())
    }

    #[test]
    fn the_nearest_block_with_the_same_text_is_taken() {
        let source = "/// ```\n/// # a();\n///   b();\n/// ```\n/**\n * ```\n * a();\n * b();\n * ```\n */";
        assert_eq!(locate(&[("lib.rs", source)], 1, "a();\n  b();").1, [(2, 6), (3, 6)]);
        assert_eq!(locate(&[("lib.rs", source)], 5, "a();\nb();").1, [(7, 3), (8, 3)]);
    }

    #[test]
    fn a_block_of_an_included_file_is_found_there_and_plain_code_is_no_block() {
        let files =
            [("lib.rs", "//! Hello\n\nfn f() {\n    a();\n}"), ("README.md", "Text\n```rust\na();\n```")];
        assert_eq!(locate(&files, 3, "a();"), ("README.md".to_owned(), vec![(3, 0)]));
    }

    #[test]
    fn the_lines_round_those_of_a_macro_are_found() {
        let source = "/// ```\n#[doc = concat!(\n    \"a\",\n)]\n/// b();\n#[doc = \"c();\"]\n/// ```";
        assert_eq!(locate(&[("lib.rs", source)], 1, "a();\nb();\nc();").1, [(2, 0), (5, 4), (6, 9)]);
    }
}
