//! The state that the threads of one process share.

use super::environment::Environment;
use super::memory::MemoryAccount;
use super::resources::ResourceLimits;
use crate::config::Config;
use crate::fd::table::DescriptorTable;
use crate::fs::path::PathState;
use std::sync::Arc;

pub struct Process {
    pub args: Vec<String>,
    pub environment: Environment,
    /// Where it started, if that is not the root. Under WASI, libc keeps track of the directory from there on.
    pub working_directory: Option<Arc<str>>,
    pub memory: MemoryAccount,
    pub(crate) resource_limits: ResourceLimits,
    /// Whether a new thread passes no scheduling points until its runtime says that the user's code begins.
    pub new_threads_skip_points: bool,
    pub(crate) descriptors: DescriptorTable,
    pub(crate) path_state: PathState,
}

impl Process {
    pub(crate) fn new(config: &Config, args: Vec<String>) -> Process {
        Process {
            args,
            environment: Environment::new(Arc::clone(&config.environment)),
            working_directory: config.working_directory.clone(),
            memory: MemoryAccount::new(config.limits.memory),
            resource_limits: ResourceLimits::default(),
            new_threads_skip_points: false,
            descriptors: DescriptorTable::new(config.limits.descriptors),
            path_state: PathState::default(),
        }
    }
}
