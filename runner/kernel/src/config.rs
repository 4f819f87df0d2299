//! What the machine is like before any run. All runs of one sandbox share it.

use crate::fs::base::BaseNode;
use crate::limits::Limits;
use crate::personality::Personality;
use crate::process::environment::InitialEnvironment;
use std::sync::Arc;

#[derive(Clone)]
pub struct Config {
    pub personality: Personality,
    pub limits: Limits,
    /// What the wall clock says at the start of the baseline, in nanoseconds since 1970.
    pub now: u64,
    /// Whether the run is [hurried](crate::sched::hurry) once the test seems to hang. That tells a hang from a long wait.
    pub is_hurried: bool,
    /// The file system before any change.
    pub root: Arc<BaseNode>,
    pub stdin: Arc<[u8]>,
    pub environment: Arc<InitialEnvironment>,
    /// Where the first process starts, if that is not the root.
    pub working_directory: Option<Arc<str>>,
    /// How many programs a guest can start, itself included and the tools aside.
    pub programs: u32,
    /// The directories that the first process finds open, after the standard streams.
    pub preopens: Vec<Preopen>,
}

/// A directory that is open from the start.
#[derive(Clone, Debug)]
pub struct Preopen {
    /// What the guest is told that it is called.
    pub name: String,
    /// Its path from the root.
    pub path: String,
}
