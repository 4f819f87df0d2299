//! What has changed in the working tree since a revision, as git sees it.

use super::Error;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

const CODE: &[&str] = &["rs", "c", "cc", "cpp", "h", "hpp", "go"];
const PROSE: &[&str] = &["md", "rst", "adoc"];
/// A line of Rust that starts with one of these starts an item that has no code of its own.
const DECLARATIONS: &[&str] =
    &["const", "static", "struct", "enum", "union", "type", "macro_rules!", "use", "impl", "trait"];

pub struct Changes {
    pub revision: String,
    /// For each file of code, by its real path.
    files: BTreeMap<PathBuf, File>,
    /// What has changed and has no code, by its path in the repository.
    pub unseen: Vec<String>,
}

struct File {
    name: String,
    /// Each changed line, with the lines from its function's start up to the one that runs it.
    lines: Vec<(u32, RangeInclusive<u32>)>,
}

fn git(folder: &Path, args: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    let output = git.current_dir(folder).env("GIT_LITERAL_PATHSPECS", "1").args(args).output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    let [said, complaint] =
        [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
    if output.status.success() {
        Ok(said)
    } else {
        Err(complaint.trim().trim_start_matches("fatal: ").to_owned())
    }
}

/// The lines of the new file in a diff without context. Where lines were only removed, the two beside them.
fn changed_lines(diff: &str) -> BTreeSet<u32> {
    let mut lines = BTreeSet::new();
    for hunk in diff.split("\n@@ -").skip(1) {
        let Some(range) = hunk.split(' ').nth(1).and_then(|it| it.strip_prefix('+')) else { continue };
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        let (Ok(start), Ok(count)) = (start.parse::<u32>(), count.parse::<u32>()) else { continue };
        if count > 0 {
            lines.extend(start..start + count);
        } else if hunk.lines().skip(1).filter_map(|line| line.strip_prefix('-')).any(is_code) {
            lines.extend([start, start + 1]);
        }
    }
    lines
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The pattern of an arm of a `match`.
fn pattern(line: &str) -> Option<&str> {
    line.split_once("=>").map(|(pattern, _)| pattern.trim())
}

/// Code may read a file of prose, as with `include_str!`.
fn is_named_in_code(root: &Path, name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    git(root, &["grep", "--quiet", "--fixed-strings", "-e", &format!("{file}\"")]).is_ok()
}

fn is_code(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with("//")
}

/// The line on which the function round a line starts, or `None` if it is in a declaration.
fn function_start(lines: &[&str], number: u32) -> Option<u32> {
    let own = *lines.get(number as usize - 1)?;
    let mut depth = indent(own) + 1;
    for start in (1..=number).rev() {
        let line = lines[start as usize - 1];
        // Each line that opens something round this one is indented less than the last.
        if is_code(line) && indent(line) < depth {
            let mut words = line.split_whitespace().skip_while(|word| word.starts_with("pub"));
            match words.clone().next() {
                _ if words.any(|word| word == "fn") => return Some(start),
                Some(first) if DECLARATIONS.contains(&first.split('<').next().unwrap_or(first)) => {
                    return None;
                }
                // The end of a signature stands as far in as its start.
                Some(first) if first.starts_with([')', '{', '}']) || first == "where" => {
                    depth = indent(line) + 1
                }
                _ => depth = indent(line),
            }
        }
    }
    None
}

impl Changes {
    /// `folder` is anywhere in the repository.
    pub fn since(revision: &str, folder: &Path) -> Result<Changes, Error> {
        Changes::read(revision, folder).map_err(|cause| {
            let help = "run it in a git repository, and name a commit that is there, such as `HEAD` or `origin/main`";
            Error::usage(format!("cannot tell what changed since `{revision}`: {cause}"), help)
        })
    }

    fn read(revision: &str, folder: &Path) -> Result<Changes, String> {
        let root = &PathBuf::from(git(folder, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        let commit =
            git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        let diff = [
            "diff",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--no-renames",
            "--ignore-cr-at-eol",
            commit.trim(),
        ];
        let changed = git(root, &[&diff[..], &["--name-only", "-z"]].concat())?;
        let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut changes =
            Changes { revision: revision.to_owned(), files: BTreeMap::new(), unseen: Vec::new() };
        for (names, is_new) in [(&changed, false), (&untracked, true)] {
            for name in names.split_terminator('\0') {
                let extension = Path::new(name).extension().and_then(|it| it.to_str()).unwrap_or_default();
                let source = CODE.contains(&extension).then(|| std::fs::read(root.join(name)).ok()).flatten();
                match source.as_deref().map(String::from_utf8_lossy) {
                    Some(text) if is_new => changes.add(root, name, &text, None),
                    Some(text) => changes.add(
                        root,
                        name,
                        &text,
                        Some(&git(root, &[&diff[..], &["-U0", "--", name]].concat())?),
                    ),
                    // A file that git does not know is more often a report or a build's than a change.
                    None if is_new || (PROSE.contains(&extension) && !is_named_in_code(root, name)) => {}
                    None => changes.unseen.push(name.to_owned()),
                }
            }
        }
        Ok(changes)
    }

    /// Without a `diff`, the file is new.
    fn add(&mut self, root: &Path, name: &str, text: &str, diff: Option<&str>) {
        let all = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
        let changed = diff.map_or_else(|| (1..=all.len() as u32).collect(), changed_lines);
        let removed =
            diff.into_iter().flat_map(str::lines).filter_map(|line| pattern(line.strip_prefix('-')?));
        let old_patterns = BTreeSet::from_iter(removed);
        // The pattern of an arm is tried where its `match` stands, whichever arm is taken.
        let runner = |number: u32| {
            let line = all[number as usize - 1];
            let is_outer = |before: &u32| {
                is_code(all[*before as usize - 1]) && indent(all[*before as usize - 1]) < indent(line)
            };
            pattern(line)
                .filter(|it| !old_patterns.contains(it))
                .and_then(|_| (1..number).rfind(is_outer))
                .unwrap_or(number)
        };
        let mut file = File { name: name.to_owned(), lines: Vec::new() };
        let has_code = |number: &u32| {
            number.checked_sub(1).and_then(|it| all.get(it as usize)).is_some_and(|it| is_code(it))
        };
        for number in changed.into_iter().filter(has_code) {
            match if name.ends_with(".rs") { function_start(&all, number) } else { Some(1) } {
                Some(start) => file.lines.push((number, start..=runner(number).max(start))),
                None => {
                    // A macro's lines can have code all the same.
                    file.lines.push((number, number..=number));
                    let is_noise = matches!(all[number as usize - 1].trim(), "}" | "#[test]");
                    self.unseen.extend((!is_noise).then(|| format!("{name}:{number}")));
                }
            }
        }
        self.files.extend(root.join(name).canonicalize().map(|path| (path, file)));
    }

    /// The changed lines that were run. `lines` has each line with code of each file, and whether it was.
    ///
    /// A line of a function that has no code itself goes with the nearest before it that has.
    pub fn among(&self, lines: &BTreeMap<&Path, BTreeMap<u32, bool>>) -> Vec<String> {
        let mut ran = BTreeSet::new();
        for (path, coded) in lines {
            let Some(file) = path.canonicalize().ok().and_then(|path| self.files.get(&path)) else {
                continue;
            };
            let was_run = |(_, lines): &&(u32, RangeInclusive<u32>)| {
                coded.range(lines.clone()).next_back().is_some_and(|(_, ran)| *ran)
            };
            ran.extend(file.lines.iter().filter(was_run).map(|(line, _)| (&file.name, *line)));
        }
        ran.into_iter().map(|(name, line)| format!("{name}:{line}")).collect()
    }
}
