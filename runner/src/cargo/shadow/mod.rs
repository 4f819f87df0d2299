//! A copy of the workspace that Cargo may change: its own manifests and lock file, and links for the rest.
//!
//! A file is written only when its content changes, so that Cargo finds the last build fresh.

pub mod rewrite;

use super::CargoError;
use super::workspace::{Workspace, directory_of};
use crate::platform;
use cargo_metadata::{Package, PackageId};
use rewrite::Change;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const MANIFEST: &str = "Cargo.toml";
const LOCK: &str = "Cargo.lock";

pub struct Shadow<'a> {
    pub workspace: &'a Workspace,
    /// The deepest directory that holds the workspace and its path dependencies.
    pub real: PathBuf,
    /// The directory of the shadow that corresponds to `real`.
    pub base: PathBuf,
    /// The directory for ndwasm's own files about this shadow.
    pub state: PathBuf,
    /// The directories whose manifests are rewritten: the members, the root and the path dependencies.
    packages: BTreeSet<&'a Path>,
    /// Held while the shadow is in use, so that two calls of ndwasm take turns.
    _lock: File,
}

/// Removes whatever is at `path`, and never what a link there leads to.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

pub fn write_if_changed(path: &Path, content: &[u8]) -> io::Result<()> {
    if !path.is_symlink() && fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    remove(path)?;
    fs::write(path, content)
}

impl<'a> Shadow<'a> {
    /// The workspace's shadow for one `purpose`.
    pub fn open(workspace: &'a Workspace, purpose: &str) -> Result<Shadow<'a>, CargoError> {
        let packages: BTreeSet<_> = workspace
            .members()
            .iter()
            .map(directory_of)
            .chain([workspace.root()])
            .chain(workspace.outside_directories())
            .collect();
        let holds_all = |directory: &&Path| packages.iter().all(|package| package.starts_with(directory));
        let real = workspace.root().ancestors().find(holds_all).unwrap_or(workspace.root()).to_owned();
        let state = workspace.build_directory().join("shadows").join(purpose);
        let lock = || {
            fs::create_dir_all(&state)?;
            let file = File::create(state.join("lock"))?;
            file.lock().map(|()| file)
        };
        let _lock = lock().map_err(|cause| CargoError::Shadow { path: state.clone(), cause })?;
        Ok(Shadow { workspace, real, base: state.join("workspace"), state, packages, _lock })
    }

    /// The place in the shadow of a path in the workspace.
    pub fn of(&self, path: &Path) -> PathBuf {
        self.base.join(path.strip_prefix(&self.real).unwrap_or(path))
    }

    /// `text` with the shadow's paths turned into the user's own.
    pub fn unshadowed(&self, text: &str) -> String {
        text.replace(&*self.base.to_string_lossy(), &self.real.to_string_lossy())
    }

    /// The package id by which Cargo is asked for a member. A bare name could also match a dependency.
    pub fn spec_of(&self, member: &Package) -> String {
        let url = url::Url::from_file_path(self.of(directory_of(member)).components().as_path());
        url.map_or_else(
            |()| member.name.to_string(),
            |url| format!("path+{url}#{}@{}", member.name, member.version),
        )
    }

    /// The member that has this id in the shadow.
    pub fn member(&self, id: &PackageId) -> Option<&'a Package> {
        let directory = url::Url::parse(id.repr.strip_prefix("path+")?).ok()?.to_file_path().ok()?;
        self.workspace.members().iter().find(|member| self.of(directory_of(member)) == directory)
    }

    /// The file in which the wrapper reports that a compiler was killed.
    pub fn killed_file(&self) -> PathBuf {
        self.state.join("killed")
    }

    pub fn manifest(&self) -> PathBuf {
        self.of(self.workspace.root()).join(MANIFEST)
    }

    /// A digest of the user's manifests and lock file.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for path in self.packages.iter().map(|it| it.join(MANIFEST)).chain([self.workspace.root().join(LOCK)])
        {
            hasher.update(blake3::hash(&fs::read(path).unwrap_or_default()).as_bytes());
        }
        hasher.finalize().to_string()
    }

    /// Makes the shadow what the workspace is now, with these changes.
    pub fn update(&self, changes: &[&Change]) -> Result<(), CargoError> {
        let done = self.mirror(&self.real, changes).and_then(|()| self.copy_lock());
        done.map_err(|cause| CargoError::Shadow { path: self.base.clone(), cause })
    }

    fn mirror(&self, directory: &Path, changes: &[&Change]) -> io::Result<()> {
        let here = self.of(directory);
        if here.is_symlink() {
            remove(&here)?;
        }
        fs::create_dir_all(&here)?;
        let mut wanted = BTreeSet::new();
        if directory == self.workspace.root() {
            wanted.insert(LOCK.into());
        }
        for entry in fs::read_dir(directory)? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            // Cargo walks a package's directory to see whether a build script must run again, so a link
            // to a directory that holds the shadow would lead it in a circle.
            let holds_shadow =
                self.base.starts_with(&path) && !self.packages.iter().any(|it| it.starts_with(&path));
            // Of a directory that merely lies above some packages, nothing else is needed.
            let is_needed = self.packages.iter().any(|it| it.starts_with(&path) || path.starts_with(it));
            if !is_needed || name == ".git" || holds_shadow || wanted.contains(&name) {
                continue;
            }
            let copy = here.join(&name);
            if self.packages.iter().any(|package| package.starts_with(&path)) {
                self.mirror(&path, changes)?;
            } else if name == MANIFEST && self.packages.contains(directory) {
                let is_root = directory == self.workspace.root();
                let text = rewrite::shadowed(
                    &fs::read_to_string(&path)?,
                    directory,
                    &self.packages,
                    is_root,
                    changes,
                );
                write_if_changed(&copy, text.map_err(io::Error::other)?.as_bytes())?;
            } else if !copy.read_link().is_ok_and(|target| target == path) {
                remove(&copy)?;
                platform::symlink(&path, &copy)?;
            }
            wanted.insert(name);
        }
        for entry in fs::read_dir(&here)? {
            let entry = entry?;
            if !wanted.contains(&entry.file_name()) {
                remove(&entry.path())?;
            }
        }
        Ok(())
    }

    /// Each build starts from the user's lock file. Without one, the shadow keeps the one that Cargo made.
    fn copy_lock(&self) -> io::Result<()> {
        match fs::read(self.workspace.root().join(LOCK)) {
            Ok(lock) => write_if_changed(&self.of(self.workspace.root()).join(LOCK), &lock),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }
}
