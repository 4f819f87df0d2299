//! Declared inputs: what the user gives a guest, the same in every world.

use super::instrument::plan::Features;
use super::kernel::fs::base::{BaseNode, MountError};
use super::kernel::fs::snapshot::Snapshot;
use super::kernel::limits::Limits;
use super::secrets::Secrets;
use ndwasm_model::factors::{clock, env};
use ndwasm_model::token::fingerprint;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A host directory that the guest sees. The guest's changes to it stay in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: String,
}

/// The declared inputs of a guest.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub args: Vec<String>,
    pub variables: BTreeMap<String, String>,
    /// The values that no report or output may show.
    pub secrets: Vec<String>,
    pub mounts: Vec<Mount>,
    /// The host's directory whose links stand for what they lead to, as Bazel's runfiles do.
    pub runfiles: Option<PathBuf>,
    pub stdin: Arc<[u8]>,
    /// What a harness is to do. A token holds it, so it is no declared input.
    pub script: Arc<[u8]>,
    /// When the baseline starts, in nanoseconds since 1970.
    pub now: u64,
    /// The guest has no variable and no directory but those that are declared.
    pub is_bare: bool,
    pub package: Option<Arc<Package>>,
    /// From a recording: what the mounts hold, and the directories that its variables name.
    pub saved: Arc<Snapshot>,
    pub directories: Vec<String>,
}

/// What `cargo test` gives a package's tests without their asking. Paths are the host's, and the
/// guest's too.
#[derive(Clone, Debug, Default)]
pub struct Package {
    /// The working directory.
    pub directory: String,
    pub variables: BTreeMap<String, String>,
    /// Reached by their paths alone, and not as preopened directories.
    pub mounts: Vec<Mount>,
    /// Directories that exist, whether or not the host has them.
    pub directories: Vec<String>,
}

impl Default for Inputs {
    fn default() -> Self {
        Inputs {
            args: Vec::new(),
            variables: BTreeMap::new(),
            secrets: Vec::new(),
            mounts: Vec::new(),
            runfiles: None,
            stdin: Arc::default(),
            script: Arc::default(),
            now: clock::BASELINE_START,
            is_bare: false,
            package: None,
            saved: Arc::default(),
            directories: Vec::new(),
        }
    }
}

impl Inputs {
    /// Covers all but what depends on where things lie: the package, and the host's side of mounts.
    pub fn fingerprint(&self) -> [u8; 2] {
        let mounts: Vec<_> = self.mounts.iter().map(|mount| &mount.guest).collect();
        let stdin = blake3::hash(&self.stdin);
        let all = (&self.args, &self.variables, mounts, stdin.as_bytes(), self.now);
        let mut bytes = postcard::to_stdvec(&all).unwrap_or_default();
        bytes.extend(self.is_bare.then_some(1));
        fingerprint(&bytes)
    }
}

/// What all runs of one sandbox share.
#[derive(Clone)]
pub struct Setting {
    pub inputs: Inputs,
    pub limits: Limits,
    /// A reducer's candidate is stopped after this much counted work.
    pub most_work: Duration,
    pub secrets: Secrets,
    pub features: Features,
    /// The file system before any change.
    pub root: Arc<BaseNode>,
    /// The variables that never vary: the package's, and the declared ones.
    pub variables: BTreeMap<String, String>,
    /// The baseline's variables, each as `NAME=value`.
    pub environ: Vec<String>,
}

impl Setting {
    pub fn new(mut inputs: Inputs, limits: Limits, features: Features) -> Result<Setting, MountError> {
        let none = Package::default();
        let package = inputs.package.as_deref().unwrap_or(&none);
        let mut variables: BTreeMap<_, _> =
            package.variables.clone().into_iter().chain(inputs.variables.clone()).collect();
        // Go starts in its first mount, and would look for `testdata/a` in the directory `testdata`.
        if features.go.is_some() && inputs.mounts.first().is_some_and(|first| !first.guest.starts_with('/')) {
            variables.entry("PWD".to_owned()).or_insert_with(|| "/".to_owned());
        }
        let ambient = env::ambient_names()
            .filter_map(|name| Some((name, env::baseline(name)?)))
            .filter(|_| !inputs.is_bare);
        let all: BTreeMap<_, _> =
            ambient.chain(variables.iter().map(|(name, value)| (&**name, &**value))).collect();
        let environ = all.iter().map(|(name, value)| format!("{name}={value}")).collect();

        // With a working directory, a relative path means a place in that.
        for mount in
            inputs.mounts.iter_mut().filter(|it| !it.guest.starts_with('/') && !package.directory.is_empty())
        {
            mount.guest = format!("{}/{}", package.directory, mount.guest);
            mount.guest = mount.path_from_root().trim_start_matches('.').to_owned();
        }
        let mut directories: Vec<_> = env::directories().chain(["/tmp"]).collect();
        directories.extend(package.directories.iter().chain(&inputs.directories).map(String::as_str));
        let mounts = [&package.mounts[..], &inputs.mounts].concat();
        let root = BaseNode::root(&directories, &mounts, &inputs.saved, inputs.runfiles.as_deref())?;
        let secrets = Secrets::new(&inputs.secrets);
        Ok(Setting { inputs, limits, most_work: Duration::MAX, secrets, features, root, variables, environ })
    }

    /// The same guest with default limits, and a libtest that accepts its unstable options.
    pub fn for_listing(&self) -> Setting {
        let memory = self.limits.memory.max(Limits::default().memory);
        Setting {
            inputs: self.inputs.clone(),
            limits: Limits { memory, ..Limits::default() },
            most_work: Duration::MAX,
            secrets: self.secrets.clone(),
            features: self.features.clone(),
            root: Arc::clone(&self.root),
            variables: BTreeMap::new(),
            environ: vec!["RUSTC_BOOTSTRAP=1".to_owned()],
        }
    }
}
