//! What has changed in the working tree since a revision, and whether a run went through it.
//!
//! It is far worse to declare a guilty change innocent than to say nothing, so every change in doubt is named.

mod edits;
mod git;
mod syntax;

use crate::report::Since;
use crate::wasm::source_endings;
use edits::{Edit, Seen};
use git::Repository;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const PROSE: &[&str] = &["md", "rst", "adoc"];
/// Each file in one of these directories is a program of its own.
const OTHER_TARGETS: [&str; 3] = ["tests", "benches", "examples"];

pub struct Changes {
    revision: String,
    /// For each file of code, by its real path: its name in the repository, and its edits.
    files: BTreeMap<PathBuf, (String, Vec<Edit>)>,
    /// The other files that have changed, by their names.
    others: Vec<String>,
}

/// Code may read prose or other code as text, by its name or by its ending.
fn may_be_read(repository: &Repository, name: &str, ending: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    let endings = ["\"", "\".", "}.", "*."].map(|lead| format!("{lead}{ending}\""));
    repository.mentions(&[&endings[..], &[format!("{file}\"")]].concat(), &Vec::from_iter(source_endings()))
}

/// Whether a file that git does not track is what a build or ndwasm has left.
fn is_product(root: &Path, name: &str, is_own_file: fn(&Path) -> bool) -> bool {
    let is_cached =
        Path::new(name).ancestors().any(|directory| root.join(directory).join("CACHEDIR.TAG").is_file());
    is_cached
        || name.ends_with("Cargo.lock")
        || name.ends_with("ndwasm.toml")
        || is_own_file(&root.join(name))
}

impl Changes {
    /// `directory` is anywhere in the repository.
    /// `is_own_file` tells the files that ndwasm wrote.
    pub fn since(
        revision: &str,
        directory: &Path,
        is_own_file: fn(&Path) -> bool,
    ) -> Result<Changes, String> {
        let repository = Repository::open(directory, revision)?;
        let untracked = repository
            .untracked()?
            .into_iter()
            .filter(|name| !is_product(&repository.root, name, is_own_file));
        let mut changes =
            Changes { revision: revision.to_owned(), files: BTreeMap::new(), others: Vec::new() };
        for name in repository.changed()?.into_iter().chain(untracked) {
            let path = repository.root.join(&name);
            let ending = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
            let source = || Some((path.canonicalize().ok()?, std::fs::read(&path).ok()?));
            match source_endings().any(|known| known == ending).then(source).flatten() {
                Some((real, bytes)) => {
                    let edits = edits::between(
                        &repository.earlier(&name),
                        &String::from_utf8_lossy(&bytes),
                        ending == "rs",
                    );
                    changes.others.extend(may_be_read(&repository, &name, ending).then(|| name.clone()));
                    changes.files.insert(real, (name, edits));
                }
                None if PROSE.contains(&ending) && !may_be_read(&repository, &name, ending) => {}
                None => changes.others.push(name),
            }
        }
        Ok(changes)
    }

    /// `lines` has each line with code of each file, and whether it ran. Optimised code can run a line that has none.
    pub fn judge(&self, lines: BTreeMap<&Path, BTreeMap<u32, bool>>, is_optimised: bool) -> Since {
        let mut by_file: BTreeMap<PathBuf, BTreeMap<u32, bool>> = BTreeMap::new();
        for (path, coded) in
            lines.into_iter().filter_map(|(path, coded)| Some((path.canonicalize().ok()?, coded)))
        {
            let known = by_file.entry(path).or_default();
            coded.into_iter().for_each(|(line, ran)| *known.entry(line).or_default() |= ran);
        }
        let (mut ran, mut unseen, none) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for (path, (name, edits)) in &self.files {
            let coded = by_file.get(path);
            // A file without code in this module may be a build script's or a macro's, or be read as text.
            let is_other_target =
                path.parent().is_some_and(|directory| OTHER_TARGETS.iter().any(|it| directory.ends_with(it)));
            let is_in_doubt = is_optimised || (coded.is_none() && !is_other_target);
            for edit in edits {
                match edit.seen_in(coded.unwrap_or(&none)) {
                    Seen::Ran => _ = ran.insert((name, edit.line)),
                    Seen::DidNotRun if !is_in_doubt => {}
                    Seen::DidNotRun | Seen::Unknown => _ = unseen.insert((name, edit.line)),
                }
            }
        }
        let place = |(name, line): &(&String, u32)| format!("{name}:{line}");
        Since {
            revision: self.revision.clone(),
            ran_changed_code: !ran.is_empty(),
            lines: ran.iter().map(place).collect(),
            unseen: self.others.iter().cloned().chain(unseen.difference(&ran).map(place)).collect(),
        }
    }
}
