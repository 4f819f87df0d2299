//! The checkpoints of a run: what is digested, and where two runs first differ.
//!
//! A run's checkpoints are the values that it observed, then the lines of its standard output, then those
//! of its standard error, then the files that it changed under a mount. How these interleave is not compared.

use super::observed::Observed;
use super::outcome::Outcome;
use super::result::Run;
use ndwasm_kernel::fs::changes::Change;
use std::collections::BTreeMap;

/// What must agree between two worlds that both pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compare {
    pub observed: Part,
    /// Both streams, and the files.
    pub output: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Nothing,
    All,
    /// The last value under each name, or the last line of each stream and the files.
    Last,
}

impl Compare {
    pub const OUTCOME: Compare = Compare { observed: Part::Nothing, output: Part::Nothing };
    pub const EVERYTHING: Compare = Compare { observed: Part::All, output: Part::All };
}

/// Names one checkpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckpointId {
    /// An observed value's name, `stdout`, `stderr`, or a file's path.
    pub name: String,
    pub place: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// How many observed values come before it.
    Observed(usize),
    /// Counted from one.
    Line(usize),
    File,
}

impl CheckpointId {
    /// The part of its name that stays the same when the input changes, so without a slot's number. A file has none.
    pub fn kind(&self) -> Option<&str> {
        (self.place != Position::File).then(|| self.name.trim_end_matches(char::is_numeric))
    }
}

/// How two values differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    /// They have the same lines or elements, in another order.
    Order,
    Value,
}

/// The first checkpoint at which two runs differ.
#[derive(Clone, Debug)]
pub struct Difference {
    pub id: CheckpointId,
    /// How many checkpoints come before it.
    pub index: usize,
    pub qualifier: Qualifier,
    /// The whole value, stream or file, in each run.
    pub texts: [Vec<u8>; 2],
    /// For an observed value: the path to what differs, the struct and the field if all of that lies
    /// in one, and the step of a harness.
    pub path: Option<String>,
    pub field: Option<[String; 2]>,
    pub step: Option<usize>,
}

fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

impl Run {
    fn streams(&self) -> [(&'static str, &[u8]); 2] {
        [("stdout", &self.stdout), ("stderr", &self.stderr)]
    }

    fn change(&self, path: &str) -> Option<&Change> {
        let index = self.changes.binary_search_by(|(other, _)| other.as_str().cmp(path)).ok()?;
        Some(&self.changes[index].1)
    }

    /// A digest of all checkpoints, in order, and of the outcome. Recordings store it, so its texts never change.
    pub fn digest(&self) -> blake3::Hash {
        if let Some(digest) = self.unmasked_digest {
            return digest;
        }
        let link = |chain: blake3::Hash, name: &str, value: &[u8]| {
            let mut hasher = blake3::Hasher::new_keyed(chain.as_bytes());
            hasher.update(&(name.len() as u64).to_le_bytes()).update(name.as_bytes());
            hasher.update(value).finalize()
        };
        let mut chain = blake3::hash(b"ndwasm steps 1");
        for observed in &self.observed {
            chain = link(link(chain, "observed", observed.name.as_bytes()), "value", &observed.ordered);
        }
        for (name, bytes) in self.streams() {
            chain = lines(bytes).fold(chain, |chain, line| link(chain, name, line));
        }
        for (path, change) in &self.changes {
            chain = link(link(chain, "change", change.kind_in_digest().as_bytes()), path, change.bytes());
        }
        match &self.outcome {
            Outcome::Pass => link(chain, "pass", b""),
            Outcome::Fail(failure) if self.refusal.is_none() => {
                link(chain, "fail", failure.to_string().as_bytes())
            }
            Outcome::Limit(_) => link(chain, "limit", b""),
            Outcome::Fail(_) | Outcome::Unsupported(_) | Outcome::Skipped(_) => {
                link(chain, "unsupported", b"")
            }
        }
    }

    /// The last value under each name, with its index.
    fn last_observed(&self) -> BTreeMap<&str, (usize, &Observed)> {
        self.observed.iter().enumerate().map(|(index, it)| (&*it.name, (index, it))).collect()
    }

    /// What this run and `other` observed at the checkpoint `id`, where that is an observed one.
    pub fn observed_at<'a>(
        &'a self,
        other: &'a Run,
        id: &CheckpointId,
        compare: Compare,
    ) -> [Option<&'a Observed>; 2] {
        [self, other].map(|run| match id.place {
            Position::Observed(_) if compare.observed == Part::Last => {
                run.observed.iter().rfind(|it| *it.name == id.name)
            }
            Position::Observed(index) => run.observed.get(index),
            _ => None,
        })
    }

    /// The first checkpoint that differs from `other`'s.
    pub fn first_difference(&self, other: &Run, compare: Compare) -> Option<CheckpointId> {
        let is_same =
            |ours: &Observed, theirs: &Observed| (&ours.name, ours.ordered) == (&theirs.name, theirs.ordered);
        let first = match compare.observed {
            Part::Nothing => None,
            Part::All => {
                let same =
                    self.observed.iter().zip(&other.observed).take_while(|(a, b)| is_same(a, b)).count();
                self.observed.get(same).or(other.observed.get(same)).map(|observed| (same, &*observed.name))
            }
            Part::Last => {
                let [ours, theirs] = [self, other].map(Run::last_observed);
                let differs =
                    |name| !ours.get(name).zip(theirs.get(name)).is_some_and(|(a, b)| is_same(a.1, b.1));
                let all = ours.iter().chain(theirs.iter().filter(|(name, _)| !ours.contains_key(*name)));
                all.filter(|(name, _)| differs(*name)).map(|(name, (index, _))| (*index, *name)).min()
            }
        };
        if let Some((index, name)) = first {
            return Some(CheckpointId { name: name.to_owned(), place: Position::Observed(index) });
        }
        if compare.output == Part::Nothing {
            return None;
        }
        for ((name, ours), (_, theirs)) in self.streams().into_iter().zip(other.streams()) {
            let line = match compare.output {
                _ if ours == theirs => continue,
                Part::Last if lines(ours).next_back() == lines(theirs).next_back() => continue,
                Part::Last => lines(ours).count().max(1),
                _ => 1 + lines(ours).zip(lines(theirs)).take_while(|(a, b)| a == b).count(),
            };
            return Some(CheckpointId { name: name.to_owned(), place: Position::Line(line) });
        }
        if self.changes == other.changes {
            return None;
        }
        // This run's own paths come first, so that a file whose name varies is always the same checkpoint.
        let mut paths = self.changes.iter().chain(&other.changes).map(|(path, _)| path);
        let path = paths.find(|path| self.change(path) != other.change(path))?;
        Some(CheckpointId { name: path.clone(), place: Position::File })
    }

    /// The checkpoint `id` of this run and of `other`, side by side. An observed value's texts are left empty.
    pub fn difference(&self, other: &Run, id: CheckpointId, compare: Compare) -> Difference {
        let text = |run: &Run| match (id.place, run.change(&id.name)) {
            (Position::Observed(_), _) => Vec::new(),
            (Position::Line(_), _) if id.name == "stdout" => run.stdout.clone(),
            (Position::Line(_), _) => run.stderr.clone(),
            (Position::File, Some(Change::File(bytes))) => bytes.to_vec(),
            (Position::File, Some(change)) => {
                [b"(", change.kind().as_bytes(), change.bytes(), b")\n"].concat()
            }
            (Position::File, None) => b"(not written)\n".to_vec(),
        };
        let texts = [text(self), text(other)];
        let is_order = match self.observed_at(other, &id, compare) {
            [None, None] => is_shuffle(texts.each_ref().map(|text| lines(text).map(<[u8]>::trim_ascii_end))),
            [Some(ours), Some(theirs)] if ours.name == theirs.name && ours.blind == theirs.blind => true,
            // The same checkpoints may have come in another order.
            _ => is_shuffle([self, other].map(|run| run.observed.iter().map(|it| (&it.name, it.blind)))),
        };
        let [stdout, stderr] = self.streams().map(|(_, bytes)| lines(bytes).count());
        let observed = self.observed.len();
        let index = match id.place {
            Position::Observed(index) => index,
            Position::Line(line) if id.name == "stdout" => observed + line - 1,
            Position::Line(line) => observed + stdout + line - 1,
            Position::File => {
                observed + stdout + stderr + self.changes.partition_point(|(path, _)| *path < id.name)
            }
        };
        let qualifier = if is_order { Qualifier::Order } else { Qualifier::Value };
        Difference { id, index, qualifier, texts, path: None, field: None, step: None }
    }
}

/// Whether both have the same items, in any order.
fn is_shuffle<T: Ord>(both: [impl Iterator<Item = T>; 2]) -> bool {
    let [mut one, mut other] = both.map(Vec::from_iter);
    one.sort_unstable();
    other.sort_unstable();
    one == other
}
