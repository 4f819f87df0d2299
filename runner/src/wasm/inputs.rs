//! Declared inputs: what the user gives a guest, the same in every world.

use super::companion::{Companion, Companions, Installed};
use super::dependencies::{Dependencies, DependencyLog};
use super::module::features::SystemInterface;
use super::test::Test;
use ndwasm_kernel::config::Preopen;
use ndwasm_kernel::fs::base::{Contents, Mount, MountError};
use ndwasm_kernel::fs::snapshot::Snapshot;
use ndwasm_kernel::process::environment::InitialEnvironment;
use ndwasm_kernel::process::program::ProgramId;
use ndwasm_kernel::{Config, Limits, Personality};
use ndwasm_model::factors::{clock, env};
use ndwasm_model::token::fingerprint;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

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
    pub installed: Installed,
    /// From a recording: what the mounts hold, and the directories that its variables name.
    pub saved: Arc<Snapshot>,
    pub directories: Vec<String>,
    /// Gets what the runs use of the mounts and of the other programs.
    pub log: Arc<DependencyLog>,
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
    /// The test binary, which `current_exe` names on Linux.
    pub executable: Option<String>,
    /// The other programs that it can start on Linux.
    pub companions: Vec<Arc<Companion>>,
    /// The directory that they are built in, and the one in which a plain `cargo test` would have them. Some tests spell
    /// that out.
    pub usual_place: Option<[PathBuf; 2]>,
    /// Set for a module of doctests, which cannot list them itself.
    pub doctests: Option<Vec<Test>>,
}

impl Package {
    /// All that it gives a test, as text.
    pub fn description(&self) -> String {
        // A run marks a doctest that spawns, which changes no result.
        let unmarked = |test: &Test| Test { needs_threads: Arc::default(), ..test.clone() };
        let doctests = self.doctests.as_ref().map(|tests| tests.iter().map(unmarked).collect());
        format!("{:?}", Package { doctests, ..self.clone() })
    }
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
            installed: Installed::default(),
            saved: Arc::default(),
            directories: Vec::new(),
            log: Arc::default(),
        }
    }
}

impl Inputs {
    /// A short digest for tokens to hold. It leaves out what differs between checkouts: the package, and the host's side
    /// of mounts.
    pub fn fingerprint(&self) -> [u8; 2] {
        let mounts: Vec<_> = self.mounts.iter().map(|mount| &mount.guest).collect();
        let stdin = blake3::hash(&self.stdin);
        let all = (&self.args, &self.variables, mounts, stdin.as_bytes(), self.now);
        let mut bytes = postcard::to_stdvec(&all).unwrap_or_default();
        bytes.extend(self.is_bare.then_some(1));
        fingerprint(&bytes)
    }

    /// What all runs with these inputs have used so far. `None` if that does not settle their results.
    pub fn dependencies(&self) -> Option<Dependencies> {
        self.log.dependencies(&self.companions())
    }

    /// Whether runs with these inputs would find all of that as it was.
    pub fn still_have(&self, dependencies: &Dependencies) -> bool {
        dependencies.are_unchanged(&self.companions())
    }

    /// The environment variables that never vary: the package's, and the declared ones.
    pub(super) fn fixed_variables(&self) -> BTreeMap<String, String> {
        let of_package = self.package.iter().flat_map(|package| package.variables.clone());
        of_package.chain(self.variables.clone()).collect()
    }

    /// The package's programs come first, and then the declared ones.
    pub(super) fn companions(&self) -> Companions {
        let of_package = self.package.iter().flat_map(|package| &package.companions);
        let numbered = of_package.chain(self.installed.declared.values()).cloned().collect();
        Companions { numbered, tools: self.installed.tools.clone() }
    }

    /// A package's tests start in its directory, so a mount with a relative path goes there.
    pub(super) fn place_relative_mounts(&mut self) {
        let Some(package) = self.package.as_ref().filter(|package| !package.directory.is_empty()) else {
            return;
        };
        for mount in self.mounts.iter_mut().filter(|mount| !mount.guest.starts_with('/')) {
            mount.guest = format!("{}/{}", package.directory, mount.guest);
            mount.guest = mount.path_from_root().trim_start_matches('.').to_owned();
        }
    }

    /// The machine that has these inputs, and these environment variables in every world.
    pub(super) fn machine(
        &self,
        system: SystemInterface,
        variables: BTreeMap<String, String>,
        limits: Limits,
    ) -> Result<Config, MountError> {
        let none = Package::default();
        let package = self.package.as_deref().unwrap_or(&none);
        let mut directories: Vec<_> = env::directories().chain(["/tmp"]).collect();
        directories.extend(package.directories.iter().chain(&self.directories).map(String::as_str));
        let mounts = [&package.mounts[..], &self.mounts].concat();
        let declared = self
            .mounts
            .iter()
            .map(|mount| Preopen { name: mount.guest.clone(), path: mount.path_from_root() });
        let root = (!self.is_bare).then(|| Preopen { name: "/".to_owned(), path: ".".to_owned() });
        let (personality, preopens) = match system {
            SystemInterface::Wasi => (Personality::Wasi, declared.chain(root).collect()),
            SystemInterface::Linux => (Personality::Linux, Vec::new()),
        };
        let companions = Vec::from_iter(package.companions.iter().map(|it| it.path.to_string_lossy()));
        let alias = |(companion, id): (&Arc<Companion>, u32)| {
            let [built_in, usual] = package.usual_place.as_ref()?;
            let path = usual.join(companion.path.strip_prefix(built_in).ok()?);
            Some((path.to_string_lossy().into_owned(), ProgramId(id)))
        };
        let first_declared = 1 + companions.len() as u32;
        let names = self.installed.declared.keys().map(String::as_str);
        let contents = Contents {
            installed: &Vec::from_iter(names.zip((first_declared..).map(ProgramId))),
            aliases: &Vec::from_iter(package.companions.iter().zip(1..).filter_map(alias)),
            personality,
            directories: &directories,
            mounts: &mounts,
            saved: Arc::clone(&self.saved),
            reads: Arc::clone(&self.log.reads),
            runfiles: self.runfiles.as_deref(),
            programs: &Vec::from_iter(
                package.executable.as_deref().into_iter().chain(companions.iter().map(AsRef::as_ref)),
            ),
        };
        Ok(Config {
            personality,
            limits,
            now: self.now,
            is_hurried: false,
            root: contents.root()?,
            stdin: Arc::clone(&self.stdin),
            environment: Arc::new(InitialEnvironment::new(variables, !self.is_bare)),
            working_directory: self.package.as_ref().map(|package| package.directory.as_str().into()),
            programs: first_declared + self.installed.declared.len() as u32,
            preopens,
        })
    }
}
