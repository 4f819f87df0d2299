//! Declared inputs: what the user gives a guest, the same in every world.

use super::Limits;
use super::fs::{Lower, MountError};
use crate::guest::Coverage;
use crate::world::factors::{clock, env};
use crate::world::token::fingerprint;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A host folder that the guest sees. The guest's changes to it stay in memory.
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
    pub mounts: Vec<Mount>,
    pub stdin: Arc<[u8]>,
    /// When the baseline starts, in nanoseconds since 1970.
    pub now: u64,
}

impl Default for Inputs {
    fn default() -> Self {
        Inputs {
            args: Vec::new(),
            variables: BTreeMap::new(),
            mounts: Vec::new(),
            stdin: Arc::default(),
            now: clock::BASELINE_START,
        }
    }
}

impl Inputs {
    /// Covers all but the contents and host paths of mounts.
    pub fn fingerprint(&self) -> [u8; 2] {
        let mounts: Vec<_> = self.mounts.iter().map(|mount| &mount.guest).collect();
        let stdin = blake3::hash(&self.stdin);
        let all = (&self.args, &self.variables, mounts, stdin.as_bytes(), self.now);
        fingerprint(&postcard::to_stdvec(&all).unwrap_or_default())
    }
}

/// What all runs of one sandbox share.
pub struct Setting {
    pub inputs: Inputs,
    pub limits: Limits,
    pub hooked: Coverage,
    /// The file system before any change.
    pub root: Arc<Lower>,
    /// The baseline's variables, each as `NAME=value`.
    pub environ: Vec<String>,
}

impl Setting {
    pub fn new(inputs: Inputs, limits: Limits, hooked: Coverage) -> Result<Setting, MountError> {
        let ambient = env::ambient_names().filter_map(|name| Some((name, env::baseline(name)?)));
        let declared = inputs.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let variables: BTreeMap<_, _> = ambient.chain(declared).collect();
        let environ = variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let root = Lower::root(env::folders().chain(["/tmp"]), &inputs.mounts)?;
        Ok(Setting { inputs, limits, hooked, root, environ })
    }

    /// The same guest with default limits, and a libtest that accepts its unstable options.
    pub fn for_listing(&self) -> Setting {
        let memory = self.limits.memory.max(Limits::default().memory);
        Setting {
            inputs: self.inputs.clone(),
            limits: Limits { memory, ..Limits::default() },
            hooked: self.hooked.clone(),
            root: Arc::clone(&self.root),
            environ: vec!["RUSTC_BOOTSTRAP=1".to_owned()],
        }
    }
}
