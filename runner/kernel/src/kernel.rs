//! The state that all processes of a run share.

use crate::config::Config;
use crate::console::Console;
use crate::error::Capability;
use crate::fd::channels::pipes::Pipes;
use crate::fd::description::Descriptions;
use crate::fd::locks::Locks;
use crate::fd::readiness::Requests;
use crate::fs::changes::Change;
use crate::fs::tree::FileSystem;
use crate::net::buffers::Buffers;
use crate::net::network::Network;
use crate::process::state::Process;
use crate::process::table::ProcessTable;
use crate::sched::hang::HangWatch;
use crate::sched::hurry::Hurry;
use crate::sched::scheduler::Scheduler;
use crate::sched::thread::Thread;
use crate::sched::wait::ThreadId;
use crate::sched::wait::WaitReason;
use crate::signal::state::Signals;
use crate::time::clock::Clock;
use crate::trace::stream::EventStream;
use crate::work::Work;
use ndwasm_model::Oracle;
use ndwasm_model::factors::random::Entropy;
use ndwasm_model::factors::schedule;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Kernel {
    pub config: Arc<Config>,
    /// Answers every question on which real machines differ, from the run's world.
    pub oracle: Oracle,
    pub clock: Clock,
    pub console: Console,
    pub scheduler: Scheduler,
    pub processes: ProcessTable,
    pub events: EventStream,
    pub work: Work,
    /// The first thing that the test tried and the sandbox lacks.
    pub refused: Option<Capability>,
    /// Whether a second test runs in this world, before the one that is checked or beside it.
    pub has_other_test: bool,
    /// The ids of the accesses to plain memory that are scheduling points. An empty list stands for all.
    pub racy_accesses: Option<Vec<u32>>,
    pub(crate) fs: FileSystem,
    pub(crate) descriptions: Descriptions,
    pub(crate) requests: Requests,
    /// How many pipes, sockets and the like have been made.
    pub(crate) channels: u64,
    pub(crate) pipes: Pipes,
    pub(crate) net: Network,
    pub(crate) locks: Locks,
    /// The wait that can never end, in a run with one thread. The scheduler knows only those of runs with more.
    pub(crate) lone_deadlock: Option<WaitReason>,
    pub(crate) hang_watch: Option<HangWatch>,
    /// From the time that a hurried run seems to hang.
    pub hurry: Option<Hurry>,
    pub(crate) signals: Signals,
    pub(crate) buffers: Buffers,
    /// What has been written to pipes and sockets so far, as `Limits::traffic` counts it.
    pub(crate) traffic: u64,
    pub(crate) entropy: Entropy,
    /// By the thread that is spawning it: a process that has its parent's descriptors, and no program yet.
    pub(crate) unborn: BTreeMap<ThreadId, Process>,
    /// The process that the last call has started. `System` takes it over before any other call.
    pub(crate) newborn: Option<Box<(Process, Thread)>>,
}

impl Kernel {
    pub(crate) fn new(
        config: Arc<Config>,
        mut oracle: Oracle,
        clock: Clock,
        console: Console,
        name: String,
    ) -> Kernel {
        Kernel {
            racy_accesses: schedule::racy_accesses(&mut oracle),
            oracle,
            clock,
            console,
            scheduler: Scheduler::default(),
            processes: ProcessTable::new(name),
            traffic: 0,
            unborn: BTreeMap::new(),
            newborn: None,
            events: EventStream::default(),
            work: Work::default(),
            refused: None,
            has_other_test: false,
            fs: FileSystem::new(&config.root, &config.limits, config.personality),
            net: Network::default(),
            locks: Locks::default(),
            lone_deadlock: None,
            hang_watch: None,
            hurry: None,
            signals: Signals::default(),
            buffers: Buffers::new(config.limits.buffers),
            descriptions: Descriptions::default(),
            requests: Requests::default(),
            channels: 0,
            pipes: Pipes::default(),
            entropy: Entropy::default(),
            config,
        }
    }

    /// What the run has changed under its mounts, sorted by path. It leaves the files empty, so it ends the run.
    pub fn take_file_changes(&mut self) -> Vec<(String, Change)> {
        self.fs.changes()
    }

    /// Whether the call that has just been made is wanted with the guest's stack, which is slow to get.
    #[inline]
    pub fn wants_stack(&mut self) -> bool {
        self.oracle.has_traced() || self.events.wants_stack()
    }

    /// Notes that the guest has tried something that the sandbox lacks.
    pub fn refuse(&mut self, capability: Capability) {
        self.refused.get_or_insert(capability);
    }

    /// What the run has been refused, once it has ended.
    pub fn take_refusal(&mut self) -> Option<Capability> {
        self.refused.take().or_else(|| self.fs.missed_outside.take().map(|_| Capability::Unmounted))
    }
}
