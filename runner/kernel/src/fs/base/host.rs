//! Where a mount's files come from: a recording if that has them, and else a directory of the host.

use super::reads::{Answers, HostRead, HostReads, MountedDirectory, Query};
use crate::fs::name;
use crate::fs::node::window;
use crate::fs::snapshot::{Kind, Seen, Snapshot};
use cap_std::fs::{Dir, File, FileType, Metadata};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fmt::Debug;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

/// Files are kept in memory so that thousands of runs read the host only once. To bound that memory, a larger file is
/// read from the host each time, and so is any file once this much of its mount is kept.
const LARGEST_KEPT: u64 = 16 << 20;
const MOST_KEPT: u64 = 256 << 20;

/// One mount. Only a recording can do without the host's directory.
pub struct MountSource {
    directory: Option<Dir>,
    mounted: MountedDirectory,
    saved: Arc<Snapshot>,
    reads: Arc<HostReads>,
    kept: AtomicU64,
}

impl MountSource {
    pub fn open(
        mounted: MountedDirectory,
        saved: &Arc<Snapshot>,
        reads: &Arc<HostReads>,
    ) -> io::Result<MountSource> {
        let directory = match Dir::open_ambient_dir(&mounted.host, cap_std::ambient_authority()) {
            Err(cause) if saved.0.is_empty() => return Err(cause),
            directory => directory.ok(),
        };
        Ok(MountSource {
            directory,
            mounted,
            saved: Arc::clone(saved),
            reads: Arc::clone(reads),
            kept: 0.into(),
        })
    }
}

/// Whether the host gives all these answers again.
pub fn is_unchanged(answers: &Answers) -> bool {
    let now = Arc::default();
    for of_one_mount in answers.0.chunk_by(|one, other| one.0.mount == other.0.mount) {
        let Ok(source) = MountSource::open(of_one_mount[0].0.mount.clone(), &Arc::default(), &now) else {
            return false;
        };
        let root = Host::root(source, "");
        for (HostRead { path, query, .. }, _) in of_one_mount {
            let host = Host { path: path.clone(), ..root.clone() };
            match *query {
                Query::Look => _ = host.look(),
                Query::List => _ = host.list(),
                Query::Read { offset, len } => _ = host.read(offset, len, false),
            }
        }
    }
    now.answers().as_ref() == Some(answers)
}

/// A path inside a mount.
#[derive(Clone)]
pub struct Host {
    source: Arc<MountSource>,
    path: PathBuf,
    /// The path at which the guest sees it.
    guest: String,
}

/// The error for what a replay needs, and neither the recording nor this machine has.
#[derive(Debug, thiserror::Error)]
#[error("it is not in the recording")]
pub struct Unsaved;

/// Sockets, pipes and devices are left out: reading one could block, or change it.
fn kind_of(kind: FileType) -> Option<Kind> {
    let kinds =
        [(kind.is_dir(), Kind::Directory), (kind.is_file(), Kind::File), (kind.is_symlink(), Kind::Link)];
    kinds.into_iter().find_map(|(is, kind)| is.then_some(kind))
}

#[cfg(unix)]
mod system {
    use cap_std::fs::{Metadata, MetadataExt};
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    pub fn host_name(name: &str) -> OsString {
        OsString::from_vec(crate::fs::name::to_bytes(name).into_owned())
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.mode() & 0o100 != 0
    }
}

#[cfg(not(unix))]
mod system {
    pub fn host_name(name: &str) -> String {
        crate::fs::name::shown(name).into()
    }

    pub fn is_executable(_: &cap_std::fs::Metadata) -> bool {
        false
    }
}

impl Host {
    pub fn root(source: MountSource, guest: &str) -> Host {
        let root = Host { source: Arc::new(source), path: PathBuf::from("."), guest: guest.to_owned() };
        // A result rests on the directory's being there, even if no run looks into it.
        _ = root.look();
        root
    }

    pub fn join(&self, name: &str) -> Host {
        Host {
            source: Arc::clone(&self.source),
            path: self.path.join(system::host_name(name)),
            guest: format!("{}/{name}", self.guest),
        }
    }

    fn directory(&self) -> io::Result<&Dir> {
        self.source.directory.as_ref().ok_or_else(|| io::Error::other(Unsaved))
    }

    /// A name in a path is never `..`, so only the links that Bazel made lead out.
    fn runfile(&self) -> Option<PathBuf> {
        self.source.mounted.is_runfiles.then(|| self.source.mounted.host.join(&self.path))
    }

    fn metadata(&self) -> io::Result<Metadata> {
        match self.runfile() {
            Some(path) => path.metadata().map(Metadata::from_just_metadata),
            None => self.directory()?.symlink_metadata(&self.path),
        }
    }

    fn open(&self) -> io::Result<File> {
        match self.runfile() {
            Some(path) => File::open_ambient(path, cap_std::ambient_authority()),
            None => self.directory()?.open(&self.path),
        }
    }

    fn is_linux(&self) -> bool {
        self.source.mounted.is_linux
    }

    /// WASI cannot name what is not UTF-8.
    fn guest_name(&self, own: &OsStr) -> Option<String> {
        if self.is_linux() {
            Some(name::from_bytes(own.as_encoded_bytes()).into())
        } else {
            own.to_str().map(Into::into)
        }
    }

    fn saved(&self) -> Option<&Seen> {
        self.source.saved.0.get(&self.guest)
    }

    fn asking(&self, query: Query) -> HostRead {
        HostRead { mount: self.source.mounted.clone(), path: self.path.clone(), query }
    }

    /// Notes an answer that is not a file's bytes.
    fn note(&self, query: Query, answer: Result<impl Debug, &io::Error>) {
        self.source
            .reads
            .note(self.asking(query), format!("{:?}", answer.map_err(io::Error::kind)).as_bytes());
    }

    /// What is at this path, without its contents.
    pub fn look(&self) -> io::Result<Seen> {
        let seen = self.look_unnoted();
        self.note(Query::Look, seen.as_ref());
        seen
    }

    /// A directory's entries, in the host's order.
    pub fn list(&self) -> io::Result<Vec<(String, Kind)>> {
        let entries = self.list_unnoted();
        self.note(Query::List, entries.as_ref().map(|entries| BTreeMap::from_iter(entries.iter().cloned())));
        entries
    }

    /// Up to `len` bytes of a file, from `offset`.
    pub fn read(&self, offset: u64, len: u64, is_repeated: bool) -> io::Result<Vec<u8>> {
        let (bytes, query) = (self.read_unnoted(offset, len), Query::Read { offset, len });
        match &bytes {
            // Each run reads a large file again, and the caller sees to it that the file has not changed.
            Ok(_) if is_repeated && self.source.reads.has(&self.asking(query)) => {}
            Ok(bytes) => self.source.reads.note(self.asking(query), bytes),
            Err(error) => self.note(query, Err::<(), _>(error)),
        }
        bytes
    }

    fn look_unnoted(&self) -> io::Result<Seen> {
        match (self.saved(), self.source.saved.lists(&self.guest)) {
            (Some(Seen::File { size, executable, .. }), _) => return Ok(Seen::file(*size, *executable)),
            (Some(Seen::Directory { .. }), _) | (None, Some(Some(Kind::Directory))) => {
                return Ok(Seen::DIRECTORY);
            }
            (Some(seen), _) => return Ok(seen.clone()),
            (None, Some(None)) => return Ok(Seen::Absent),
            (None, None) if self.source.directory.is_none() => return Ok(Seen::Absent),
            (None, _) => {}
        }
        let metadata = match self.metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
                return Ok(Seen::Absent);
            }
            metadata => metadata?,
        };
        Ok(match kind_of(metadata.file_type()) {
            Some(Kind::Directory) => Seen::DIRECTORY,
            Some(Kind::Link) => {
                let target = self.directory()?.read_link_contents(&self.path)?.into_os_string();
                Seen::Link {
                    target: self.guest_name(&target).unwrap_or_else(|| target.to_string_lossy().into()),
                }
            }
            Some(Kind::File) => {
                Seen::file(metadata.len(), self.is_linux() && system::is_executable(&metadata))
            }
            None => Seen::Absent,
        })
    }

    fn list_unnoted(&self) -> io::Result<Vec<(String, Kind)>> {
        if let Some(Seen::Directory { entries: Some(entries) }) = self.saved() {
            return Ok(entries.clone().into_iter().collect());
        }
        let mut entries = Vec::new();
        let listing = match self.runfile() {
            Some(path) => Dir::open_ambient_dir(path, cap_std::ambient_authority())?.entries(),
            None => self.directory()?.read_dir(&self.path),
        };
        for entry in listing? {
            let entry = entry?;
            let Some(name) = self.guest_name(&entry.file_name()) else { continue };
            let kind = match self.source.mounted.is_runfiles {
                true => self.join(&name).metadata().ok().and_then(|it| kind_of(it.file_type())),
                false => kind_of(entry.file_type()?),
            };
            entries.extend(kind.map(|kind| (name, kind)));
        }
        Ok(entries)
    }

    /// A directory's names in base case, since the host may ignore case. A recording may have more than it lists.
    pub fn all_names(&self) -> Option<HashSet<String>> {
        let entries = self.source.saved.0.is_empty().then(|| self.list().ok())??;
        Some(entries.into_iter().map(|(name, _)| name.to_lowercase()).collect())
    }

    pub fn modified(&self) -> io::Result<SystemTime> {
        Ok(self.metadata()?.modified()?.into_std())
    }

    fn read_unnoted(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        if let Some(Seen::File { bytes: Some(bytes), .. }) = self.saved() {
            return Ok(window(&bytes.0, offset, len as usize).to_vec());
        }
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::with_capacity(len.min(LARGEST_KEPT) as usize);
        file.take(len).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// That of the host's own file, in hex.
    pub fn digest(&self) -> io::Result<String> {
        Ok(blake3::Hasher::new().update_reader(self.open()?)?.finalize().to_string())
    }

    /// Whether a file of this size may stay in memory. It then counts as doing so.
    pub fn keeps(&self, size: u64) -> bool {
        let add = |kept: u64| Some(kept + size).filter(|all| *all <= MOST_KEPT);
        size <= LARGEST_KEPT
            && self.source.kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok()
    }
}
