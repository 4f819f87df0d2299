//! Puts the base together from what a sandbox is given.

use super::host::MountSource;
use super::layout::{Fixed, Layout};
use super::linux;
use super::node::BaseNode;
use super::reads::{HostReads, MountedDirectory};
use crate::fs::name;
use crate::fs::node::Device;
use crate::fs::snapshot::Snapshot;
use crate::personality::Personality;
use crate::process::program::ProgramId;
use ndwasm_model::factors::env;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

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

impl Mount {
    /// The mount's path from the root, as a guest would pass it.
    pub fn path_from_root(&self) -> String {
        format!("./{}", name::split(&self.guest).join("/"))
    }
}

/// What the file system has before any run.
#[derive(Default)]
pub struct Contents<'a> {
    pub personality: Personality,
    /// These exist, and are empty unless they lie in a mount.
    pub directories: &'a [&'a str],
    /// Of two at one path the last wins.
    pub mounts: &'a [Mount],
    pub saved: Arc<Snapshot>,
    /// Gets all that is read of the mounts.
    pub reads: Arc<HostReads>,
    pub runfiles: Option<&'a Path>,
    /// On Linux, the paths of the programs that can be started. The first is the guest's own.
    pub programs: &'a [&'a str],
    /// More paths for some of them.
    pub aliases: &'a [(String, ProgramId)],
    /// The programs that lie among the system's tools, by their names. Each hides a tool of that name.
    pub installed: &'a [(&'a str, ProgramId)],
}

impl Contents<'_> {
    pub fn root(self) -> Result<Arc<BaseNode>, MountError> {
        let Contents {
            personality,
            directories,
            mounts,
            saved,
            reads,
            runfiles,
            programs,
            aliases,
            installed,
        } = self;
        let mut tree = Layout::default();
        directories.iter().for_each(|path| _ = tree.at(path));
        match personality {
            Personality::Wasi => lay_out_for_wasi(&mut tree),
            Personality::Linux => linux::lay_out(&mut tree, programs, aliases, installed),
        }
        for Mount { host, guest } in mounts {
            let is_runfiles = runfiles.is_some_and(|runfiles| lies_in(host, runfiles));
            let mounted = MountedDirectory {
                host: host.clone(),
                is_runfiles,
                is_linux: personality == Personality::Linux,
            };
            let source = MountSource::open(mounted, &saved, &reads);
            tree.at(guest).mount =
                Some(source.map_err(|cause| MountError::Directory { host: host.clone(), cause })?);
        }
        if personality == Personality::Linux {
            linux::lock_roots_home(&mut tree);
        }
        let root = BaseNode::build(tree, String::new(), None);
        saved.digests().try_for_each(|(path, digest)| require(&root, path, digest))?;
        Ok(root)
    }
}

fn lay_out_for_wasi(tree: &mut Layout) {
    let devices = [
        ("null", Device::Null),
        ("zero", Device::Zero),
        ("random", Device::Random),
        ("urandom", Device::Random),
    ];
    for (name, device) in devices {
        tree.at("dev").at(name).fixed = Fixed::Device(device);
    }
    // A shell that a variable names is there, though nothing can run it.
    env::shells().for_each(|path| tree.at(path).fixed = Fixed::Device(Device::Null));
}

/// Refuses a file that is not the one that a recording has the digest of.
fn require(root: &Arc<BaseNode>, path: &str, digest: &str) -> Result<(), MountError> {
    let found = name::split(path)
        .into_iter()
        .try_fold(Arc::clone(root), |directory, name| directory.child(name).ok()?);
    let state = match found.and_then(|file| file.digest()) {
        Some(here) if here == digest => return Ok(()),
        Some(_) => "is another",
        None => "is missing",
    };
    Err(MountError::Unlike { path: path.to_owned(), state })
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
    use crate::fs::base::node::MOST_REMEMBERED;
    use std::time::SystemTime;

    #[test]
    fn a_directory_that_has_lacked_many_names_still_has_its_own() {
        let (host, own) = (tempfile::tempdir().unwrap(), ["Mixed.TXT", "café"]);
        own.iter().for_each(|name| std::fs::write(host.path().join(name), "").unwrap());
        let mount = Mount { host: host.path().to_owned(), guest: "/data".to_owned() };
        let directory = Contents { mounts: &[mount], ..Contents::default() }
            .root()
            .unwrap()
            .child("data")
            .unwrap()
            .unwrap();
        let has = |name: &str| directory.child(name).unwrap().is_some();
        assert!(!(0..2 * MOST_REMEMBERED).any(|number| has(&number.to_string())));
        assert_eq!(own.map(has), [true, true]);
    }

    #[test]
    fn no_two_reads_of_a_mounted_file_differ() {
        let host = tempfile::tempdir().unwrap();
        let mount = Mount { host: host.path().to_owned(), guest: "/".to_owned() };
        let root = Contents { mounts: &[mount], ..Contents::default() }.root().unwrap();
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
