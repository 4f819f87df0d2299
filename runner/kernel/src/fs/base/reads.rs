//! Keeps a digest of every answer that the host has given about mounted files, so that a later call can tell whether
//! they are all still the same.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// No more answers are kept, which bounds the memory for a guest that makes up names without end.
const MOST_ANSWERS: usize = 100_000;

/// How a directory of the host is mounted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MountedDirectory {
    pub host: PathBuf,
    /// Whether it is among Bazel's runfiles. Each input is then a link, which the host follows.
    pub is_runfiles: bool,
    pub is_linux: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Query {
    /// What is at the path, without its contents.
    Look,
    List,
    Read {
        offset: u64,
        len: u64,
    },
}

/// One query about one path inside a mount.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HostRead {
    pub mount: MountedDirectory,
    pub path: PathBuf,
    pub query: Query,
}

/// Each read with the digest of its answer, in order.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Answers(pub(super) Vec<(HostRead, [u8; 32])>);

/// All sandboxes of one module share one of these.
#[derive(Debug, Default)]
pub struct HostReads(Mutex<Log>);

#[derive(Debug, Default)]
struct Log {
    answers: BTreeMap<HostRead, [u8; 32]>,
    is_in_doubt: bool,
}

impl HostReads {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has(&self, read: &HostRead) -> bool {
        self.log().answers.contains_key(read)
    }

    pub(super) fn note(&self, read: HostRead, answer: &[u8]) {
        let (digest, mut log) = (*blake3::hash(answer).as_bytes(), self.log());
        log.is_in_doubt |=
            log.answers.len() == MOST_ANSWERS || *log.answers.entry(read).or_insert(digest) != digest;
    }

    /// `None` if there were too many, or if one read has had two answers.
    pub fn answers(&self) -> Option<Answers> {
        let log = self.log();
        (!log.is_in_doubt).then(|| Answers(log.answers.clone().into_iter().collect()))
    }
}
