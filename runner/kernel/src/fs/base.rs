//! The file system before a run: a few fixed directories, and the mounts.
//!
//! A mounted entry is read from the host when a run first asks for it, and all runs share what was
//! read. Of the host's metadata only the kind and the size come through.

use super::host::{Host, MountSource, Unsaved};
use super::node::{Device, DirectoryEntry, FileType, window};
use super::snapshot::{Bytes, Kind, Seen, Snapshot};
use crate::error::{Errno, Error, HostError, Result, Stop};
use cap_std::fs::Dir;
use ndwasm_model::factors::env;
use ndwasm_model::token::fingerprint;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::SystemTime;

/// A directory remembers the names that it lacks, to spare the host a lookup in each run. A guest that makes up names
/// without end would fill memory so. Past this many the directory lists the host's names once instead.
const MOST_REMEMBERED: usize = 4_096;

/// A directory of the host that the guest sees. The guest's changes to it stay in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: String,
}

#[derive(Debug, thiserror::Error)]
pub enum MountError {
    #[error("cannot mount {}: {cause}\nhelp: `--dir` takes a directory that exists, as HOST or HOST::GUEST", host.display())]
    Directory { host: PathBuf, cause: io::Error },
    #[error(
        "the recording has only a digest of {path}, and the file here {state}\nhelp: mount a directory that has the recorded file, with `--dir HOST::GUEST`"
    )]
    Unlike { path: String, state: &'static str },
}

/// A file, directory or link as it is before any run.
pub struct BaseNode {
    /// The path at which the guest sees it.
    pub path: String,
    /// Its inode number, which follows from that path.
    pub inode: u64,
    host: Option<Host>,
    shape: Shape,
}

enum Shape {
    File {
        size: u64,
        /// Set once it has been read, to its bytes if they are kept.
        bytes: OnceLock<Option<Vec<u8>>>,
        /// When it had last been changed, as of the first read from the host.
        modified: OnceLock<Option<SystemTime>>,
    },
    Link(Arc<str>),
    Device(Device),
    Directory {
        /// Fixed directories and mounts. They hide the host's entries of the same name.
        fixed: BTreeMap<Arc<str>, Arc<BaseNode>>,
        /// The names that have been looked up on the host, with `None` for one that is not there.
        known: RwLock<HashMap<Box<str>, Option<Arc<BaseNode>>>>,
        listing: OnceLock<Vec<DirectoryEntry>>,
        /// All the host's names in lower case, once `known` is full.
        all_names: OnceLock<Option<HashSet<String>>>,
    },
}

/// The fixed part of the tree, while it is put together.
#[derive(Default)]
struct FixedTree {
    mount: Option<MountSource>,
    device: Option<Device>,
    children: BTreeMap<String, FixedTree>,
}

impl FixedTree {
    fn at(&mut self, path: &str) -> &mut FixedTree {
        names(path).into_iter().fold(self, |tree, name| tree.children.entry(name.to_owned()).or_default())
    }

    /// A fixed directory that lies in a mount shows what the host has at its place.
    fn build(self, path: String, inherited: Option<Host>) -> Arc<BaseNode> {
        if let (Some(device), None) = (self.device, &self.mount) {
            return BaseNode::new(path, None, Shape::Device(device));
        }
        let own = self.mount.map(|source| Host::root(source, &path));
        let host = own.or(inherited.filter(|host| host.look().is_ok_and(|seen| seen == Seen::DIRECTORY)));
        let child = |(name, tree): (String, FixedTree)| {
            let inherited = host.as_ref().map(|host| host.join(&name));
            (name.as_str().into(), tree.build(format!("{path}/{name}"), inherited))
        };
        let shape = Shape::directory(self.children.into_iter().map(child).collect());
        BaseNode::new(path, host, shape)
    }
}

/// The names of a path from the root, with `.` and `..` worked out.
fn names(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names
}

impl Mount {
    /// The mount's path from the root, as a guest would pass it.
    pub fn path_from_root(&self) -> String {
        format!("./{}", names(&self.guest).join("/"))
    }
}

impl Shape {
    fn directory(fixed: BTreeMap<Arc<str>, Arc<BaseNode>>) -> Shape {
        Shape::Directory {
            fixed,
            known: RwLock::default(),
            listing: OnceLock::new(),
            all_names: OnceLock::new(),
        }
    }
}

/// An error that the guest would meet natively is the guest's. Any other is the host's.
fn fault(path: &str, error: io::Error) -> Error {
    match error.kind() {
        _ if error.get_ref().is_some_and(|cause| cause.is::<Unsaved>()) => {
            Error::Stop(Stop::Unrecorded(path.to_owned()))
        }
        ErrorKind::PermissionDenied => Errno::Acces.into(),
        ErrorKind::NotFound => Errno::Noent.into(),
        _ => HostError(format!("cannot read the mounted {path}: {error}")).into(),
    }
}

/// It follows from the path, so it is the same on every host. It is far above those of the files that a guest makes.
fn inode_of(path: &str) -> u64 {
    1 << 48 | u64::from_le_bytes(fingerprint(path.as_bytes())) >> 16
}

impl BaseNode {
    /// The root, with these empty directories and these mounts. Of two mounts at one path the last wins.
    pub fn root(
        directories: &[&str],
        mounts: &[Mount],
        saved: &Arc<Snapshot>,
        runfiles: Option<&Path>,
    ) -> std::result::Result<Arc<BaseNode>, MountError> {
        let mut tree = FixedTree::default();
        directories.iter().for_each(|path| _ = tree.at(path));
        let devices = [
            ("null", Device::Null),
            ("zero", Device::Zero),
            ("random", Device::Random),
            ("urandom", Device::Random),
        ];
        for (name, device) in devices {
            tree.at("dev").at(name).device = Some(device);
        }
        // A shell that a variable names is there, though nothing can run it.
        env::shells().for_each(|path| tree.at(path).device = Some(Device::Null));
        for Mount { host, guest } in mounts {
            let directory = match Dir::open_ambient_dir(host, cap_std::ambient_authority()) {
                Err(cause) if saved.0.is_empty() => {
                    return Err(MountError::Directory { host: host.clone(), cause });
                }
                directory => directory.ok(),
            };
            let runfiles = runfiles.filter(|runfiles| lies_in(host, runfiles)).map(|_| host.clone());
            tree.at(guest).mount =
                Some(MountSource { directory, runfiles, saved: Arc::clone(saved), kept: 0.into() });
        }
        let root = tree.build(String::new(), None);
        saved.digests().try_for_each(|(path, digest)| root.require(path, digest))?;
        Ok(root)
    }

    fn new(path: String, host: Option<Host>, shape: Shape) -> Arc<BaseNode> {
        Arc::new(BaseNode { inode: inode_of(&path), path, host, shape })
    }

    pub fn is_mounted(&self) -> bool {
        self.host.is_some()
    }

    fn leads_to_mount(&self) -> bool {
        self.is_mounted()
            || matches!(&self.shape, Shape::Directory { fixed, .. } if fixed.values().any(|it| it.leads_to_mount()))
    }

    pub fn file_type(&self) -> FileType {
        match self.shape {
            Shape::File { .. } => FileType::File,
            Shape::Link(_) => FileType::Link,
            Shape::Device(_) => FileType::Device,
            Shape::Directory { .. } => FileType::Directory,
        }
    }

    pub fn size(&self) -> u64 {
        if let Shape::File { size, .. } = self.shape { size } else { 0 }
    }

    pub fn device(&self) -> Option<Device> {
        if let Shape::Device(device) = self.shape { Some(device) } else { None }
    }

    pub fn target(&self) -> Option<Arc<str>> {
        if let Shape::Link(target) = &self.shape { Some(Arc::clone(target)) } else { None }
    }

    pub fn child(&self, name: &str) -> Result<Option<Arc<BaseNode>>> {
        let Shape::Directory { fixed, known, all_names, .. } = &self.shape else { return Ok(None) };
        let (None, Some(host)) = (fixed.get(name), &self.host) else { return Ok(fixed.get(name).cloned()) };
        if let Some(child) = known.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Ok(child.clone());
        }
        // Only for ASCII is it certain which names a host that ignores case takes to be the same.
        if let Some(Some(names)) = all_names.get()
            && name.is_ascii()
            && !names.contains(&name.to_ascii_lowercase())
        {
            return Ok(None);
        }
        let path = format!("{}/{name}", self.path);
        let child = BaseNode::look_up(host.join(name), &path).map_err(|error| fault(&path, error))?;
        let mut known = known.write().unwrap_or_else(PoisonError::into_inner);
        if child.is_none() && known.len() >= MOST_REMEMBERED {
            all_names.get_or_init(|| host.all_names());
            return Ok(None);
        }
        Ok(known.entry(name.into()).or_insert(child).clone())
    }

    fn look_up(host: Host, path: &str) -> io::Result<Option<Arc<BaseNode>>> {
        let shape = match host.look()? {
            Seen::Directory { .. } => Shape::directory(BTreeMap::new()),
            Seen::Link { target } => Shape::Link(target.into()),
            Seen::File { size, .. } => {
                Shape::File { size, bytes: OnceLock::new(), modified: OnceLock::new() }
            }
            Seen::Absent => return Ok(None),
        };
        Ok(Some(BaseNode::new(path.to_owned(), Some(host), shape)))
    }

    /// The names in a mounted directory, in the host's order.
    pub fn real_order(&self) -> Option<Vec<String>> {
        Some(self.host.as_ref()?.list().ok()?.into_iter().map(|(name, _)| name).collect())
    }

    /// When the host's file was last changed.
    pub fn modified(&self) -> Option<SystemTime> {
        self.host.as_ref()?.modified().ok()
    }

    /// A mounted directory does not list the fixed directories that merely lie in it, such as `/tmp`.
    pub fn list(&self) -> Result<&[DirectoryEntry]> {
        let Shape::Directory { fixed, listing, .. } = &self.shape else { return Ok(&[]) };
        if let Some(listing) = listing.get() {
            return Ok(listing);
        }
        let mut kinds = BTreeMap::new();
        if let Some(host) = &self.host {
            let entries = host.list().map_err(|error| fault(&self.path, error))?;
            kinds.extend(entries.into_iter().map(|(name, kind)| (Arc::from(name), kind.file_type())));
        }
        let shown = fixed.iter().filter(|(_, child)| self.host.is_none() || child.leads_to_mount());
        kinds.extend(shown.map(|(name, child)| (Arc::clone(name), child.file_type())));
        let listed = |(name, kind): (Arc<str>, _)| DirectoryEntry {
            inode: inode_of(&format!("{}/{name}", self.path)),
            name,
            file_type: kind,
            born: 0,
        };
        Ok(listing.get_or_init(|| kinds.into_iter().map(listed).collect()))
    }

    /// Up to `len` bytes from `offset`.
    pub fn read(&self, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        let (Shape::File { size, bytes, modified }, Some(host)) = (&self.shape, &self.host) else {
            return Err(Errno::Isdir.into());
        };
        let wanted = size.saturating_sub(offset).min(len as u64);
        if wanted == 0 {
            return Ok(Cow::default());
        }
        // A file that is too large to keep is read by each run, and runs that saw other bytes would look flaky.
        let from_host = |offset, len| {
            let first = *modified.get_or_init(|| self.modified());
            let bytes = host.read(offset, len).map_err(|error| fault(&self.path, error))?;
            if self.modified() != first {
                let path = &self.path;
                return Err(Error::from(HostError(format!(
                    "the mounted {path} changed while it was in use\nhelp: call again once nothing writes to it"
                ))));
            }
            Ok(bytes)
        };
        if bytes.get().is_none() {
            _ = bytes.set(host.keeps(*size).then(|| from_host(0, *size)).transpose()?);
        }
        Ok(match bytes.get() {
            Some(Some(whole)) => window(whole, offset, len).into(),
            _ => from_host(offset, wanted)?.into(),
        })
    }

    /// What runs have seen of the mounts below this directory. Files of up to `room` bytes in all are kept whole.
    pub fn snapshot(self: &Arc<BaseNode>, mut room: u64) -> std::result::Result<Snapshot, HostError> {
        let (mut all, mut pending) = (BTreeMap::new(), vec![Arc::clone(self)]);
        while let Some(base) = pending.pop() {
            if let Shape::Directory { fixed, known, .. } = &base.shape {
                let known = known.read().unwrap_or_else(PoisonError::into_inner);
                let absent = known.iter().filter(|(_, child)| child.is_none());
                all.extend(absent.map(|(name, _)| (format!("{}/{name}", base.path), Seen::Absent)));
                let mut children = Vec::from_iter(fixed.values().chain(known.values().flatten()).cloned());
                children.sort_by(|one, other| other.path.cmp(&one.path));
                pending.extend(children);
            }
            if let Some(host) = &base.host {
                let seen = base.seen(host, &mut room);
                let seen = seen
                    .map_err(|error| HostError(format!("cannot save the mounted {}: {error}", base.path)))?;
                all.insert(base.path.clone(), seen);
            }
        }
        Ok(Snapshot(all))
    }

    fn seen(&self, host: &Host, room: &mut u64) -> io::Result<Seen> {
        Ok(match &self.shape {
            Shape::Directory { listing, .. } => {
                let entry = |listed: &DirectoryEntry| {
                    let kind = [Kind::File, Kind::Directory, Kind::Link]
                        .into_iter()
                        .find(|it| it.file_type() == listed.file_type);
                    Some((listed.name.to_string(), kind?))
                };
                Seen::Directory { entries: listing.get().map(|all| all.iter().filter_map(entry).collect()) }
            }
            Shape::Link(target) => Seen::Link { target: target.to_string() },
            &Shape::File { size, ref bytes, .. } => match bytes.get() {
                None => Seen::file(size),
                Some(Some(whole)) if size <= *room => {
                    *room -= size;
                    Seen::File { size, bytes: Some(Bytes(whole[..].into())), digest: None }
                }
                Some(_) => Seen::File { size, bytes: None, digest: Some(host.digest()?) },
            },
            Shape::Device(_) => Seen::Absent,
        })
    }

    /// Refuses a file that is not the one that a recording has the digest of.
    fn require(self: &Arc<BaseNode>, path: &str, digest: &str) -> std::result::Result<(), MountError> {
        let found = names(path)
            .into_iter()
            .try_fold(Arc::clone(self), |directory, name| directory.child(name).ok()?);
        let state = match found.and_then(|file| file.host.as_ref()?.digest().ok()) {
            Some(here) if here == digest => return Ok(()),
            Some(_) => "is another",
            None => "is missing",
        };
        Err(MountError::Unlike { path: path.to_owned(), state })
    }
}

/// Whether `directory` is named by way of `runfiles`, wherever its links then lead.
fn lies_in(directory: &Path, runfiles: &Path) -> bool {
    let is_runfiles = |above| same_file::is_same_file(above, runfiles).unwrap_or(false);
    let goes_up = directory.components().any(|part| part == Component::ParentDir);
    let whole = if goes_up { directory.canonicalize() } else { std::path::absolute(directory) };
    whole.is_ok_and(|whole| whole.ancestors().map(ToOwned::to_owned).any(is_runfiles))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_that_has_lacked_many_names_still_has_its_own() {
        let (host, own) = (tempfile::tempdir().unwrap(), ["Mixed.TXT", "café"]);
        own.iter().for_each(|name| std::fs::write(host.path().join(name), "").unwrap());
        let mount = Mount { host: host.path().to_owned(), guest: "/data".to_owned() };
        let directory =
            BaseNode::root(&[], &[mount], &Arc::default(), None).unwrap().child("data").unwrap().unwrap();
        let has = |name: &str| directory.child(name).unwrap().is_some();
        assert!(!(0..2 * MOST_REMEMBERED).any(|number| has(&number.to_string())));
        assert_eq!(own.map(has), [true, true]);
    }

    #[test]
    fn no_two_reads_of_a_mounted_file_differ() {
        let host = tempfile::tempdir().unwrap();
        let mount = Mount { host: host.path().to_owned(), guest: "/".to_owned() };
        let root = BaseNode::root(&[], &[mount], &Arc::default(), None).unwrap();
        for (name, size, is_kept) in [("small", 1, true), ("large", 17 << 20, false)] {
            let mut file = std::fs::File::create(host.path().join(name)).unwrap();
            file.set_len(size).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
            let mounted = root.child(name).unwrap().unwrap();
            assert_eq!(*mounted.read(0, 1).unwrap(), [0]);
            io::Write::write_all(&mut file, &[1]).unwrap();
            assert_eq!(mounted.read(0, 1).ok().as_deref(), is_kept.then_some(&[0][..]));
        }
    }
}
