//! Lists the tests of a Go test binary, and selects one through its command line.

use super::program::GoProgram;
use crate::wasm::runtime::{Listing, ListingSetup};
use crate::wasm::test::{Entry, ListingError, Test};
use std::collections::BTreeMap;

/// The kinds of function that `go test` runs. A fuzz test runs its seeds.
const KINDS: [&str; 3] = ["Test", "Example", "Fuzz"];

/// What the user gave a test binary.
pub struct TestArgs<'a> {
    /// The pattern of `-test.run`: alternatives, each with an expression for every level of subtests.
    alternatives: Vec<Vec<&'a str>>,
    others: Vec<String>,
}

/// Splits where Go does: not inside brackets, and not after a backslash.
fn split(pattern: &str, at: char) -> Vec<&str> {
    let (mut classes, mut groups, mut is_escaped) = (0_u32, 0_i32, false);
    let is_break = |letter: char| {
        match letter {
            _ if std::mem::take(&mut is_escaped) => return false,
            '\\' => is_escaped = true,
            '[' => classes += 1,
            ']' => classes = classes.saturating_sub(1),
            '(' | ')' if classes == 0 => groups += if letter == '(' { 1 } else { -1 },
            _ => {}
        }
        letter == at && classes == 0 && groups == 0
    };
    pattern.split(is_break).collect()
}

impl<'a> TestArgs<'a> {
    pub fn of(args: &'a [String]) -> TestArgs<'a> {
        let (mut pattern, mut others, mut words) = ("", Vec::new(), args.iter());
        while let Some(word) = words.next() {
            let (flag, value) =
                word.split_once('=').map_or((&**word, None), |(flag, value)| (flag, Some(value)));
            match flag.trim_start_matches('-') {
                "test.run" => {
                    pattern = value.or_else(|| words.next().map(String::as_str)).unwrap_or_default()
                }
                "test.v" => {}
                _ => others.push(word.clone()),
            }
        }
        TestArgs { alternatives: split(pattern, '|').into_iter().map(|it| split(it, '/')).collect(), others }
    }

    fn with(&self, ours: &[&str]) -> Vec<String> {
        ["test"].iter().chain(ours).map(|word| (*word).to_owned()).chain(self.others.clone()).collect()
    }

    /// The arguments that list the tests which match one expression.
    fn listing(&self, expression: &str) -> Vec<String> {
        self.with(&[&format!("-test.list={}", if expression.is_empty() { "." } else { expression })])
    }

    /// Without `-test.v` a test that skips itself says nothing, and one that fails says it too late.
    pub fn running(&self, pattern: &str) -> Vec<String> {
        self.with(&[&format!("-test.run={pattern}"), "-test.v"])
    }
}

/// The tests that these arguments select. `None` if the binary lists nothing even without them.
pub fn tests(
    program: &GoProgram,
    guest: &dyn Listing,
    args: &[String],
) -> Result<Option<Vec<Test>>, ListingError> {
    // `TestMain` runs before the listing, and may need the declared environment variables.
    let list =
        |given: &TestArgs, expression| guest.output(given.listing(expression), ListingSetup::AsForTests);
    let (given, mut patterns) = (TestArgs::of(args), BTreeMap::<_, Vec<_>>::new());
    for levels in &given.alternatives {
        // Listing by a subtest's expression only checks that it is a valid one.
        for (level, expression) in levels.iter().enumerate() {
            match list(&given, expression)? {
                Ok(listing) => listed(&listing).filter(|_| level == 0).for_each(|name| {
                    let pattern = [&[format!("^{name}$").as_str()], &levels[1..]].concat().join("/");
                    patterns.entry(name.to_owned()).or_default().push(pattern);
                }),
                Err(complaint) if !args.is_empty() && list(&TestArgs::of(&[]), "")?.is_ok() => {
                    let complaint = complaint.lines().next().unwrap_or_default();
                    return Err(ListingError::Arguments(complaint.replace("test.list", "test.run")));
                }
                Err(_) => return Ok(None),
            }
        }
    }
    // A line that `TestMain` prints can look like a test's name, but no function has that name.
    let declarations = program.declarations();
    let test = |(name, patterns): (String, Vec<String>)| {
        let declared = Some(declarations.get(name.as_str())?.clone());
        Some(Test { name, entry: Entry::Pattern(patterns.join("|")), declared, ..Test::command() })
    };
    Ok(Some(patterns.into_iter().filter_map(test).collect()))
}

/// The names in a listing, among whatever else `TestMain` prints.
fn listed(stdout: &str) -> impl Iterator<Item = &str> {
    let is_name = |line: &&str| line.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    stdout.lines().filter(is_name).filter(|line| KINDS.iter().any(|kind| line.starts_with(kind)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_split_as_go_splits_it() {
        let cases: [(&str, &[&[&str]]); _] = [
            ("A$/x|B", &[&["A$", "x"], &["B"]]),
            ("(A/x|B)", &[&["(A/x|B)"]]),
            (r"[/(|]/a\/b", &[&["[/(|]", r"a\/b"]]),
        ];
        for (pattern, parts) in cases {
            assert_eq!(TestArgs::of(&[format!("-test.run={pattern}")]).alternatives, parts);
        }
    }
}
