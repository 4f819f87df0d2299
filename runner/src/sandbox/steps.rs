//! The steps of a run: what is digested, and where two runs first part.
//!
//! A run's steps are the lines of its standard output, then those of its standard error, then the
//! files that it changed under a mount. How the two streams interleave is not compared.

use super::{Change, Outcome, Run};

/// What must agree between two worlds that both pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    /// Nothing more.
    Outcome,
    /// Every step.
    Output,
    /// The last line of each stream, and the files.
    Final,
}

/// Names one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepId {
    /// `stdout`, `stderr`, or a file's path.
    pub name: String,
    /// Counted from one, for a stream.
    pub line: Option<usize>,
}

/// How two values differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    /// They have the same lines, in another order.
    Order,
    Value,
}

/// The first step at which two runs differ.
#[derive(Clone, Debug)]
pub struct Difference {
    pub id: StepId,
    /// How many steps come before it.
    pub index: usize,
    pub qualifier: Qualifier,
    /// The whole stream or file, in each run.
    pub texts: [Vec<u8>; 2],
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

    /// The end of the chain of step digests, closed with the outcome.
    pub fn digest(&self) -> blake3::Hash {
        let link = |chain: blake3::Hash, name: &str, value: &[u8]| {
            let mut hasher = blake3::Hasher::new_keyed(chain.as_bytes());
            hasher.update(&(name.len() as u64).to_le_bytes()).update(name.as_bytes());
            hasher.update(value).finalize()
        };
        let mut chain = blake3::hash(b"ndwasm steps 1");
        for (name, bytes) in self.streams() {
            chain = lines(bytes).fold(chain, |chain, line| link(chain, name, line));
        }
        for (path, change) in &self.changes {
            chain = link(link(chain, "change", change.kind().as_bytes()), path, change.bytes());
        }
        match &self.outcome {
            Outcome::Pass => link(chain, "pass", b""),
            Outcome::Fail(failure) => link(chain, "fail", failure.to_string().as_bytes()),
            Outcome::Limit(_) => link(chain, "limit", b""),
            Outcome::Unsupported(_) => link(chain, "unsupported", b""),
        }
    }

    /// The first step that differs from `other`'s.
    pub fn parts_from(&self, other: &Run, compare: Compare) -> Option<StepId> {
        if compare == Compare::Outcome {
            return None;
        }
        for ((name, ours), (_, theirs)) in self.streams().into_iter().zip(other.streams()) {
            let line = match compare {
                _ if ours == theirs => continue,
                Compare::Final if lines(ours).next_back() == lines(theirs).next_back() => continue,
                Compare::Final => lines(ours).count().max(1),
                _ => 1 + lines(ours).zip(lines(theirs)).take_while(|(a, b)| a == b).count(),
            };
            return Some(StepId { name: name.to_owned(), line: Some(line) });
        }
        if self.changes == other.changes {
            return None;
        }
        // This run's own paths come first, so that a file whose name varies is always the same step.
        let mut paths = self.changes.iter().chain(&other.changes).map(|(path, _)| path);
        let path = paths.find(|path| self.change(path) != other.change(path))?;
        Some(StepId { name: path.clone(), line: None })
    }

    /// The step `id` of this run and of `other`, side by side.
    pub fn difference(&self, other: &Run, id: StepId) -> Difference {
        let text = |run: &Run| match (id.line, run.change(&id.name)) {
            (Some(_), _) if id.name == "stdout" => run.stdout.clone(),
            (Some(_), _) => run.stderr.clone(),
            (None, Some(Change::File(bytes))) => bytes.to_vec(),
            (None, Some(change)) => [b"(", change.kind().as_bytes(), change.bytes(), b")\n"].concat(),
            (None, None) => b"(not written)\n".to_vec(),
        };
        let texts = [text(self), text(other)];
        let [ours, theirs] = texts.each_ref().map(|text| {
            let mut lines: Vec<_> = lines(text).map(<[u8]>::trim_ascii_end).collect();
            lines.sort_unstable();
            lines
        });
        let qualifier = if ours == theirs { Qualifier::Order } else { Qualifier::Value };
        let [stdout, stderr] = self.streams().map(|(_, bytes)| lines(bytes).count());
        let index = match id.line {
            Some(line) if id.name == "stdout" => line - 1,
            Some(line) => stdout + line - 1,
            None => stdout + stderr + self.changes.partition_point(|(path, _)| *path < id.name),
        };
        Difference { id, index, qualifier, texts }
    }
}
