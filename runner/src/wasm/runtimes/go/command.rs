//! Speaks the command line of Go's test binaries.

/// The kinds of function that `go test` runs. A fuzz test runs its seeds.
const KINDS: [&str; 3] = ["Test", "Example", "Fuzz"];

/// What the user gave a test binary.
pub struct Given<'a> {
    /// The pattern of `-test.run`: alternatives, each with an expression for every level of subtests.
    pub alternatives: Vec<Vec<&'a str>>,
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

impl<'a> Given<'a> {
    pub fn of(args: &'a [String]) -> Given<'a> {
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
        Given { alternatives: split(pattern, '|').into_iter().map(|it| split(it, '/')).collect(), others }
    }

    fn with(&self, ours: &[&str]) -> Vec<String> {
        ["test"].iter().chain(ours).map(|word| (*word).to_owned()).chain(self.others.clone()).collect()
    }

    /// The arguments that list the tests which match one expression.
    pub fn listing(&self, expression: &str) -> Vec<String> {
        self.with(&[&format!("-test.list={}", if expression.is_empty() { "." } else { expression })])
    }

    /// Without `-test.v` a test that skips itself says nothing, and one that fails says it too late.
    pub fn running(&self, pattern: &str) -> Vec<String> {
        self.with(&[&format!("-test.run={pattern}"), "-test.v"])
    }
}

/// The names in a listing, among whatever else `TestMain` prints.
pub fn listed(stdout: &str) -> impl Iterator<Item = &str> {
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
            assert_eq!(Given::of(&[format!("-test.run={pattern}")]).alternatives, parts);
        }
    }
}
