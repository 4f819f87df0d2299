//! The state that the threads of one process share.

use super::environment::Environment;
use super::memory::MemoryAccount;
use super::program::ProgramId;
use super::resources::ResourceLimits;
use super::table::{FIRST_PROCESS, ProcessIndex};
use crate::config::Config;
use crate::fd::table::DescriptorTable;
use crate::fs::node::NodeId;
use crate::fs::path::PathState;
use ndwasm_model::factors::layout::MALLOC_ALIGNMENT;
use std::sync::Arc;

pub struct Process {
    pub index: ProcessIndex,
    pub program: ProgramId,
    /// The file that it was started from. That of the first process is where the configuration says.
    pub(crate) executable: Option<NodeId>,
    /// As [`name`](crate::fs::name) keeps bytes that are not UTF-8.
    pub args: Vec<String>,
    pub environment: Environment,
    /// Where it started, if that is not the root. Under WASI, libc keeps track of the directory from there on.
    pub working_directory: Option<Arc<str>>,
    pub memory: MemoryAccount,
    pub(crate) resource_limits: ResourceLimits,
    /// Whether a new thread passes no scheduling points until its runtime says that the user's code begins.
    pub new_threads_skip_points: bool,
    /// Whether it has ever had a second thread. Until then nothing else can see its memory.
    pub has_threads: bool,
    /// What it has added to the memory of all processes.
    pub(crate) mapped: u64,
    pub(crate) descriptors: DescriptorTable,
    pub(crate) path_state: PathState,
}

impl Process {
    pub(crate) fn new(config: &Config, args: Vec<String>) -> Process {
        Process {
            index: FIRST_PROCESS,
            program: ProgramId::OWN,
            executable: None,
            args,
            environment: Environment::new(Arc::clone(&config.environment)),
            working_directory: config.working_directory.clone(),
            memory: MemoryAccount::new(config.limits.memory),
            resource_limits: ResourceLimits::default(),
            new_threads_skip_points: false,
            has_threads: false,
            mapped: 0,
            descriptors: DescriptorTable::new(config.limits.descriptors),
            path_state: PathState::default(),
        }
    }

    /// How many bytes its stack is moved by, so that two runs of one program have different addresses.
    pub fn stack_offset(&self) -> u32 {
        MALLOC_ALIGNMENT * (self.index % 256) as u32
    }

    /// The same for its heap. `layout` moves a small block by some KiB, which must not put it where another process has its own.
    pub fn heap_offset(&self) -> u32 {
        (64 << 10) * (self.index % 16) as u32 + self.stack_offset()
    }

    /// Tells its addresses from the same ones in another process. No memory reaches past 4 GiB.
    pub fn global_address(&self, address: u64) -> u64 {
        address.wrapping_add((self.index as u64) << 32)
    }
}
