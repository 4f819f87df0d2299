//! One file, directory or link as it is before a run.
//!
//! A mounted entry is read from the host when a run first asks for it, and all runs share what was read. Of the host's
//! metadata only what Git keeps comes through: the kind, the size, and whether a file is executable.

use super::host::{Host, Unsaved};
use super::layout::{Fixed, Layout};
use crate::error::{Errno, Error, HostError, Result, Stop};
use crate::fs::node::{Device, DirectoryEntry, FileType, Permissions, Special, window};
use crate::fs::snapshot::{Bytes, Kind, Seen, Snapshot};
use ndwasm_model::token::fingerprint;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::SystemTime;

/// A directory remembers the names that it lacks, to spare the host a lookup in each run. A guest that makes up names
/// without end would fill memory so. Past this many the directory lists the host's names once instead.
pub(super) const MOST_REMEMBERED: usize = 4_096;

/// A file, directory or link as it is before any run.
pub struct BaseNode {
    /// The path at which the guest sees it.
    pub path: String,
    /// Its inode number, which follows from that path.
    pub inode: u64,
    pub permissions: Permissions,
    pub special: Option<Special>,
    host: Option<Host>,
    shape: Shape,
}

type Children = BTreeMap<Arc<str>, Arc<BaseNode>>;

enum Shape {
    File {
        size: u64,
        /// Set once it has been read, to its bytes if they are kept.
        bytes: OnceLock<Option<Vec<u8>>>,
        /// When it had last been changed, as of the first read from the host.
        modified: OnceLock<Option<SystemTime>>,
    },
    /// A file of the machine's own.
    Fixed(Cow<'static, [u8]>),
    Link(Arc<str>),
    Device(Device),
    /// A directory whose children are made when a run first looks into it.
    Lazy(fn() -> Layout, OnceLock<Arc<BaseNode>>),
    Directory {
        /// Fixed directories and mounts. They hide the host's entries of the same name.
        fixed: Children,
        /// The names that have been looked up on the host, with `None` for one that is not there.
        known: RwLock<HashMap<Box<str>, Option<Arc<BaseNode>>>>,
        listing: OnceLock<Vec<DirectoryEntry>>,
        /// All the host's names in lower case, once `known` is full.
        all_names: OnceLock<Option<HashSet<String>>>,
    },
}

impl Shape {
    fn directory(fixed: Children) -> Shape {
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
    /// A fixed directory that lies in a mount shows what the host has at its place, which is `inherited`.
    pub(super) fn build(layout: Layout, path: String, inherited: Option<Host>) -> Arc<BaseNode> {
        let Layout { mount, mut fixed, mut permissions, mut special, children } = layout;
        let is_file = matches!(fixed, Fixed::File(_) | Fixed::Link(_));
        if let (Some(host), true, None) = (&inherited, is_file, &mount)
            && let Ok(Some(mounted)) = BaseNode::look_up(host.clone(), &path)
        {
            return mounted;
        }
        let is_directory = |host: &Host| host.look().is_ok_and(|seen| seen == Seen::DIRECTORY);
        let inherited = inherited
            .filter(|host| !matches!(fixed, Fixed::Device(_) | Fixed::Program(_)) && is_directory(host));
        let host = mount.map(|source| Host::root(source, &path)).or(inherited);
        if host.is_some() {
            (fixed, permissions, special) = (Fixed::Directory, None, None);
        }
        let child = |(name, layout): (String, Layout)| {
            let inherited = host.as_ref().map(|host| host.join(&name));
            (name.as_str().into(), BaseNode::build(layout, format!("{path}/{name}"), inherited))
        };
        let shape = match fixed {
            Fixed::Lazy(lay_out) if children.is_empty() => Shape::Lazy(lay_out, OnceLock::new()),
            Fixed::Directory | Fixed::Lazy(_) => Shape::directory(children.into_iter().map(child).collect()),
            Fixed::Device(device) => Shape::Device(device),
            Fixed::File(bytes) => Shape::Fixed(bytes.into()),
            Fixed::Program(program) => Shape::Fixed(program.file().into()),
            Fixed::Link(target) => Shape::Link(target.into()),
        };
        let permissions = permissions.unwrap_or(Permissions::of_user(0o755));
        Arc::new(BaseNode { inode: inode_of(&path), path, permissions, special, host, shape })
    }

    /// The node that has this one's children.
    fn laid_out(&self) -> &BaseNode {
        match &self.shape {
            Shape::Lazy(lay_out, node) => {
                node.get_or_init(|| BaseNode::build(lay_out(), self.path.clone(), None))
            }
            _ => self,
        }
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
            Shape::File { .. } | Shape::Fixed(_) => FileType::File,
            Shape::Link(_) => FileType::Link,
            Shape::Device(_) => FileType::Device,
            Shape::Directory { .. } | Shape::Lazy(..) => FileType::Directory,
        }
    }

    pub fn size(&self) -> u64 {
        match self.shape {
            Shape::File { size, .. } => size,
            Shape::Fixed(ref bytes) => bytes.len() as u64,
            _ => 0,
        }
    }

    pub fn device(&self) -> Option<Device> {
        if let Shape::Device(device) = self.shape { Some(device) } else { None }
    }

    pub fn target(&self) -> Option<Arc<str>> {
        if let Shape::Link(target) = &self.shape { Some(Arc::clone(target)) } else { None }
    }

    pub fn child(&self, name: &str) -> Result<Option<Arc<BaseNode>>> {
        let Shape::Directory { fixed, known, all_names, .. } = &self.laid_out().shape else {
            return Ok(None);
        };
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
        let (shape, bits) = match host.look()? {
            Seen::Directory { .. } => (Shape::directory(BTreeMap::new()), 0o755),
            Seen::Link { target } => (Shape::Link(target.into()), 0o777),
            Seen::File { size, executable, .. } => {
                let shape = Shape::File { size, bytes: OnceLock::new(), modified: OnceLock::new() };
                (shape, if executable { 0o755 } else { 0o644 })
            }
            Seen::Absent => return Ok(None),
        };
        let (inode, permissions, host) = (inode_of(path), Permissions::of_user(bits), Some(host));
        Ok(Some(Arc::new(BaseNode { path: path.to_owned(), inode, permissions, special: None, host, shape })))
    }

    /// The names in a mounted directory, in the host's order.
    pub fn real_order(&self) -> Option<Vec<String>> {
        Some(self.host.as_ref()?.list().ok()?.into_iter().map(|(name, _)| name).collect())
    }

    /// That of the host's file, in hex.
    pub(super) fn digest(&self) -> Option<String> {
        self.host.as_ref()?.digest().ok()
    }

    /// When the host's file was last changed.
    pub fn modified(&self) -> Option<SystemTime> {
        self.host.as_ref()?.modified().ok()
    }

    /// A mounted directory does not list the fixed directories that merely lie in it, such as `/tmp`.
    pub fn list(&self) -> Result<&[DirectoryEntry]> {
        let Shape::Directory { fixed, listing, .. } = &self.laid_out().shape else { return Ok(&[]) };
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
        if let Shape::Fixed(bytes) = &self.shape {
            return Ok(window(bytes, offset, len).into());
        }
        let (Shape::File { size, bytes, modified }, Some(host)) = (&self.shape, &self.host) else {
            return Err(Errno::Isdir.into());
        };
        let wanted = size.saturating_sub(offset).min(len as u64);
        if wanted == 0 {
            return Ok(Cow::default());
        }
        // A file that is too large to keep is read by each run, and runs that saw other bytes would look flaky.
        let from_host = |offset, len| {
            let is_repeated = modified.get().is_some();
            let first = *modified.get_or_init(|| self.modified());
            let bytes = host.read(offset, len, is_repeated).map_err(|error| fault(&self.path, error))?;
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
        let executable = self.permissions.bits & 0o100 != 0;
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
                None => Seen::file(size, executable),
                Some(Some(whole)) if size <= *room => {
                    *room -= size;
                    Seen::File { size, executable, bytes: Some(Bytes(whole[..].into())), digest: None }
                }
                Some(_) => Seen::File { size, executable, bytes: None, digest: Some(host.digest()?) },
            },
            Shape::Device(_) | Shape::Fixed(_) | Shape::Lazy(..) => Seen::Absent,
        })
    }
}
