//! The file system before a run: a few fixed folders, and the mounts.
//!
//! A mounted entry is read from the host when a run first asks for it, and all runs share what was
//! read. Of the host's metadata only the kind and the size come through.

use super::content::window;
use super::{FsError, Listed, Result};
use crate::sandbox::{HostError, Mount};
use crate::world::factors::env;
use crate::world::token::fingerprint;
use cap_std::fs::{Dir, FileType};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use wasmtime_wasi::p1::types::{Errno, Filetype};

/// A larger file is read from the host each time, and is not kept in memory.
const LARGEST_KEPT: u64 = 16 << 20;
/// How many names a folder remembers before it stops noting those that it lacks.
const MOST_REMEMBERED: usize = 4_096;

#[derive(Debug, thiserror::Error)]
#[error("cannot mount {}: {cause}\nhelp: `--dir` takes a folder that exists, as HOST or HOST::GUEST", host.display())]
pub struct MountError {
    host: PathBuf,
    cause: io::Error,
}

/// A path inside a mounted folder.
#[derive(Clone)]
struct Host {
    mount: Arc<Dir>,
    path: PathBuf,
}

/// A file, folder or link as it is before any run.
pub struct Lower {
    /// The path at which the guest sees it.
    pub path: String,
    /// Its inode number, which follows from that path.
    pub number: u64,
    host: Option<Host>,
    shape: Shape,
}

/// A file that every Unix has. What is written to one is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Null,
    Zero,
    Random,
}

enum Shape {
    File {
        size: u64,
        bytes: OnceLock<Vec<u8>>,
    },
    Link(Arc<str>),
    Device(Device),
    Folder {
        /// Fixed folders and mounts. They hide the host's entries of the same name.
        fixed: BTreeMap<Arc<str>, Arc<Lower>>,
        known: RwLock<HashMap<Box<str>, Option<Arc<Lower>>>>,
        listing: OnceLock<Vec<Listed>>,
    },
}

/// The fixed part of the tree, while it is put together.
#[derive(Default)]
struct Plan {
    mount: Option<Arc<Dir>>,
    device: Option<Device>,
    children: BTreeMap<String, Plan>,
}

impl Plan {
    fn at(&mut self, path: &str) -> &mut Plan {
        names(path).into_iter().fold(self, |plan, name| plan.children.entry(name.to_owned()).or_default())
    }

    /// A fixed folder that lies in a mount shows what the host has at its place.
    fn build(self, path: String, inherited: Option<Host>) -> Arc<Lower> {
        if let (Some(device), None) = (self.device, &self.mount) {
            return Lower::new(path, None, Shape::Device(device));
        }
        let own = self.mount.map(|mount| Host { mount, path: PathBuf::from(".") });
        let host = own.or(inherited.filter(|host| host.mount.is_dir(&host.path)));
        let child = |(name, plan): (String, Plan)| {
            let inherited = host.as_ref().map(|host| host.join(&name));
            (name.as_str().into(), plan.build(format!("{path}/{name}"), inherited))
        };
        let shape = Shape::folder(self.children.into_iter().map(child).collect());
        Lower::new(path, host, shape)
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

impl Host {
    fn join(&self, name: &str) -> Host {
        Host { mount: Arc::clone(&self.mount), path: self.path.join(name) }
    }
}

impl Shape {
    fn folder(fixed: BTreeMap<Arc<str>, Arc<Lower>>) -> Shape {
        Shape::Folder { fixed, known: RwLock::default(), listing: OnceLock::new() }
    }
}

/// Sockets, pipes and devices are left out: reading one could block, or change it.
fn kind_of(kind: FileType) -> Option<Filetype> {
    let kinds = [
        (kind.is_dir(), Filetype::Directory),
        (kind.is_file(), Filetype::RegularFile),
        (kind.is_symlink(), Filetype::SymbolicLink),
    ];
    kinds.into_iter().find_map(|(is, kind)| is.then_some(kind))
}

fn number_of(path: &str) -> u64 {
    1 << 48 | u64::from_le_bytes(fingerprint(path.as_bytes())) >> 16
}

impl Lower {
    /// The root, with these empty folders and these mounts. Of two mounts at one path the last wins.
    pub fn root(folders: &[&str], mounts: &[Mount]) -> std::result::Result<Arc<Lower>, MountError> {
        let mut plan = Plan::default();
        folders.iter().for_each(|path| _ = plan.at(path));
        let devices = [
            ("null", Device::Null),
            ("zero", Device::Zero),
            ("random", Device::Random),
            ("urandom", Device::Random),
        ];
        for (name, device) in devices {
            plan.at("dev").at(name).device = Some(device);
        }
        // A shell that a variable names is there, though nothing can run it.
        env::shells().for_each(|path| plan.at(path).device = Some(Device::Null));
        for Mount { host, guest } in mounts {
            let folder = Dir::open_ambient_dir(host, cap_std::ambient_authority());
            let folder = folder.map_err(|cause| MountError { host: host.clone(), cause })?;
            plan.at(guest).mount = Some(Arc::new(folder));
        }
        Ok(plan.build(String::new(), None))
    }

    fn new(path: String, host: Option<Host>, shape: Shape) -> Arc<Lower> {
        Arc::new(Lower { number: number_of(&path), path, host, shape })
    }

    pub fn is_mounted(&self) -> bool {
        self.host.is_some()
    }

    fn leads_to_mount(&self) -> bool {
        self.is_mounted()
            || matches!(&self.shape, Shape::Folder { fixed, .. } if fixed.values().any(|it| it.leads_to_mount()))
    }

    pub fn kind(&self) -> Filetype {
        match self.shape {
            Shape::File { .. } => Filetype::RegularFile,
            Shape::Link(_) => Filetype::SymbolicLink,
            Shape::Device(_) => Filetype::CharacterDevice,
            Shape::Folder { .. } => Filetype::Directory,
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

    /// An error that the guest would meet natively is the guest's. Any other is the host's.
    fn fault(&self, error: io::Error) -> FsError {
        match error.kind() {
            ErrorKind::PermissionDenied => Errno::Acces.into(),
            ErrorKind::NotFound => Errno::Noent.into(),
            _ => HostError(format!("cannot read the mounted {}: {error}", self.path)).into(),
        }
    }

    pub fn child(&self, name: &str) -> Result<Option<Arc<Lower>>> {
        let Shape::Folder { fixed, known, .. } = &self.shape else { return Ok(None) };
        let (None, Some(host)) = (fixed.get(name), &self.host) else { return Ok(fixed.get(name).cloned()) };
        if let Some(child) = known.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Ok(child.clone());
        }
        let child = self.look_up(host.join(name), name).map_err(|error| self.fault(error))?;
        let mut known = known.write().unwrap_or_else(PoisonError::into_inner);
        if child.is_none() && known.len() >= MOST_REMEMBERED {
            return Ok(None);
        }
        Ok(known.entry(name.into()).or_insert(child).clone())
    }

    fn look_up(&self, host: Host, name: &str) -> io::Result<Option<Arc<Lower>>> {
        let metadata = match host.mount.symlink_metadata(&host.path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
                return Ok(None);
            }
            metadata => metadata?,
        };
        let shape = match kind_of(metadata.file_type()) {
            Some(Filetype::Directory) => Shape::folder(BTreeMap::new()),
            Some(Filetype::SymbolicLink) => {
                Shape::Link(host.mount.read_link_contents(&host.path)?.to_string_lossy().into())
            }
            Some(_) => Shape::File { size: metadata.len(), bytes: OnceLock::new() },
            None => return Ok(None),
        };
        Ok(Some(Lower::new(format!("{}/{name}", self.path), Some(host), shape)))
    }

    /// A mounted folder does not list the fixed folders that merely lie in it, such as `/tmp`.
    pub fn list(&self) -> Result<&[Listed]> {
        let Shape::Folder { fixed, listing, .. } = &self.shape else { return Ok(&[]) };
        if let Some(listing) = listing.get() {
            return Ok(listing);
        }
        let mut kinds = BTreeMap::new();
        if let Some(host) = &self.host {
            for entry in host.mount.read_dir(&host.path).map_err(|error| self.fault(error))? {
                let entry = entry.map_err(|error| self.fault(error))?;
                let kind = kind_of(entry.file_type().map_err(|error| self.fault(error))?);
                // WASI cannot name an entry whose name is not UTF-8.
                kinds.extend(entry.file_name().to_str().map(Arc::<str>::from).zip(kind));
            }
        }
        let shown = fixed.iter().filter(|(_, child)| self.host.is_none() || child.leads_to_mount());
        kinds.extend(shown.map(|(name, child)| (Arc::clone(name), child.kind())));
        let listed = |(name, kind): (Arc<str>, _)| Listed {
            number: number_of(&format!("{}/{name}", self.path)),
            name,
            kind,
            born: 0,
        };
        Ok(listing.get_or_init(|| kinds.into_iter().map(listed).collect()))
    }

    /// Up to `len` bytes from `offset`.
    pub fn read(&self, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        let (Shape::File { size, bytes }, Some(host)) = (&self.shape, &self.host) else {
            return Err(Errno::Isdir.into());
        };
        let from_host = |offset: u64, len: u64| {
            let mut file = host.mount.open(&host.path)?;
            file.seek(SeekFrom::Start(offset))?;
            let mut bytes = Vec::new();
            file.take(len).read_to_end(&mut bytes).map(|_| bytes)
        };
        let wanted = size.saturating_sub(offset).min(len as u64);
        if wanted == 0 {
            return Ok(Cow::default());
        }
        if *size > LARGEST_KEPT {
            return Ok(from_host(offset, wanted).map_err(|error| self.fault(error))?.into());
        }
        let whole = match bytes.get() {
            Some(whole) => whole,
            None => {
                let read = from_host(0, *size).map_err(|error| self.fault(error))?;
                bytes.get_or_init(|| read)
            }
        };
        Ok(window(whole, offset, len).into())
    }
}
