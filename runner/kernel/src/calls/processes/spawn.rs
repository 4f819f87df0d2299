//! Starts programs: in a new process as `posix_spawn` does, or in the caller's as `execve` does.
//!
//! There is no `fork`, since a WebAssembly stack cannot be copied.

pub use super::programs::Command;

use super::programs::Found;
use crate::calls::files::open::OpenOptions;
use crate::calls::files::paths::{GuestPath, Subject};
use crate::context::Context;
use crate::error::{Capability, Errno, Error, Result, Stop};
use crate::fd::table::Fd;
use crate::fs::path::{Confinement, PathState};
use crate::limits::Limit;
use crate::process::memory::MemoryAccount;
use crate::process::state::Process;
use crate::process::table::{FIRST_PROCESS, ProcessEntry, ProcessIndex};
use crate::signal::number::SignalSet;
use crate::trace::event::{AccessKind, Resource};
use ndwasm_model::factors::pid;

/// What a child does before it gets its program.
pub enum FileAction {
    Close(Fd),
    Duplicate { from: Fd, to: Fd },
    Open { fd: Fd, path: Vec<u8>, options: OpenOptions, closes_on_exec: bool },
    ChangeDirectory(Vec<u8>),
    ChangeToOpenDirectory(Fd),
}

/// Which process group a child is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Inherited,
    NewGroup,
    /// A new group in a new session.
    NewSession,
    /// The group with this id.
    Join(i32),
}

/// How a new process differs from its parent. In a set of signals, bit 0 is signal 1.
#[derive(Default)]
pub struct SpawnOptions {
    pub actions: Vec<FileAction>,
    pub grouping: Grouping,
    /// The signals that get their default action back even if the parent ignores them.
    pub default_signals: u64,
    /// The signals that it blocks, if those are not the calling thread's.
    pub blocked_signals: Option<u64>,
}

fn relative(bytes: &[u8]) -> GuestPath<'_> {
    GuestPath { directory: None, bytes, confinement: Confinement::None }
}

impl Context<'_> {
    /// Gives the id of the new process, which has its program by then and is ready to run.
    ///
    /// As on Linux, the child has copies of all its parent's descriptors for a moment, those that close on exec too. So
    /// what another thread closes meanwhile stays open, with its locks.
    pub fn spawn(&mut self, command: &Command, options: &SpawnOptions) -> Result<u32> {
        self.point_before_call(Resource::ThreadLife)?;
        let Some(mut child) = self.kernel.unborn.remove(&self.thread.id) else {
            let child = self.copy_process();
            self.kernel.unborn.insert(self.thread.id, child);
            self.point(Resource::ThreadLife, AccessKind::Read);
            self.thread.has_passed_point = true;
            return Err(Error::Restart);
        };
        self.thread.has_passed_point = true;
        child.index = self.kernel.processes.count();
        let entry = self.entry_for_child(child.index, options.grouping);
        child.environment = self.process.environment.given(&command.variables);
        let mut inside = Context { process: &mut child, ..self.reborrow() };
        let prepared = entry.and_then(|entry| {
            options.actions.iter().try_for_each(|action| inside.perform(action))?;
            let found = inside.find_program(command)?;
            Ok((entry, found, inside.new_thread(inside.process.index)?))
        });
        let (entry, found, thread) = prepared.inspect_err(|_| inside.release_resources())?;
        let name = inside.take_program(found);
        let (index, first) = (child.index, thread.id);
        let threads = vec![first];
        self.kernel.processes.add(ProcessEntry {
            name,
            threads,
            main_thread: first,
            first_thread: first,
            ..entry
        });
        self.inherit_signals(SignalSet(options.default_signals), options.blocked_signals.map(SignalSet));
        self.kernel.newborn = Some(Box::new((child, thread)));
        pid::note_spawn(&mut self.kernel.oracle);
        self.kernel.clock.note_new_process();
        Ok(self.id_of(index))
    }

    /// It ends in [`Stop::Replaced`] if it succeeds. The executor then ends the other threads, and starts the program.
    pub fn exec(&mut self, command: &Command) -> Result<std::convert::Infallible> {
        self.point_before_call(Resource::ThreadLife)?;
        self.thread.has_passed_point = true;
        let found = self.find_program(command)?;
        if self.process.index == FIRST_PROCESS {
            self.kernel.refuse(Capability::Feature("`exec` in the test's own process"));
            return Err(Errno::Nosys.into());
        }
        self.process.environment = self.process.environment.given(&command.variables);
        let name = self.take_program(found);
        let entry = &mut self.kernel.processes[self.process.index];
        (entry.name, entry.main_thread) = (name, self.thread.id);
        self.thread.skips_points = false;
        self.keep_signals_for_next_program();
        Err(Error::Stop(Stop::Replaced))
    }

    /// The calling thread will never finish the spawn that it may be in.
    pub(crate) fn abandon_spawn(&mut self) {
        if let Some(mut child) = self.kernel.unborn.remove(&self.thread.id) {
            child.index = self.kernel.processes.count();
            Context { process: &mut child, ..self.reborrow() }.release_resources();
        }
    }

    fn copy_process(&mut self) -> Process {
        let parent = &*self.process;
        parent.descriptors.descriptions().for_each(|id| self.kernel.descriptions.retain(id));
        let held = [parent.path_state.working_directory, parent.executable];
        held.into_iter().flatten().for_each(|node| self.kernel.fs.hold(node));
        Process {
            executable: parent.executable,
            descriptors: parent.descriptors.clone(),
            working_directory: parent.working_directory.clone(),
            path_state: PathState { ..parent.path_state },
            resource_limits: parent.resource_limits.clone(),
            ..Process::new(&self.kernel.config, Vec::new())
        }
    }

    fn entry_for_child(&mut self, child: ProcessIndex, grouping: Grouping) -> Result<ProcessEntry> {
        let limit = self.kernel.config.limits.processes;
        if self.kernel.processes.running >= limit {
            return Err(Limit::Processes(limit).into());
        }
        let ProcessEntry { group, session, .. } = self.kernel.processes[self.process.index];
        let (group, session) = match grouping {
            Grouping::Inherited => (group, session),
            Grouping::NewGroup => (child, session),
            Grouping::NewSession => (child, child),
            Grouping::Join(id) => (self.joinable_group(id, session)?, session),
        };
        let entry = ProcessEntry::new(child, String::new(), self.thread.id, self.kernel.clock.elapsed());
        Ok(ProcessEntry { parent: Some(self.process.index), group, session, ..entry })
    }

    fn perform(&mut self, action: &FileAction) -> Result<()> {
        let done = match *action {
            // glibc does not mind a descriptor that is closed already.
            FileAction::Close(fd) => self.close_without_point(fd).or(Ok(())),
            FileAction::Duplicate { from, to } => {
                self.duplicate_to(from, to).and_then(|()| self.closes_on_exec(to).map(|flag| *flag = false))
            }
            FileAction::Open { fd, ref path, options, closes_on_exec } => {
                _ = self.close_without_point(fd);
                self.open(relative(path), options).and_then(|opened| {
                    if opened != fd {
                        self.duplicate_to(opened, fd)?;
                        self.close_without_point(opened)?;
                    }
                    self.closes_on_exec(fd).map(|flag| *flag = closes_on_exec)
                })
            }
            FileAction::ChangeDirectory(ref path) => {
                self.change_directory(Subject::Path { path: relative(path), follow: true })
            }
            FileAction::ChangeToOpenDirectory(fd) => self.change_directory(Subject::Descriptor(fd)),
        };
        if let Err(Error::Blocked(_)) = done {
            self.kernel.refuse(Capability::Feature("a file action of `posix_spawn` that waits"));
            return Err(Errno::Nosys.into());
        }
        done
    }

    /// Drops all that belongs to the process's last program, and gives the name of the next.
    fn take_program(&mut self, Found { program, file, name, args }: Found) -> String {
        for fd in Vec::from_iter(self.descriptors()) {
            if self.closes_on_exec(fd).is_ok_and(|flag| *flag) {
                _ = self.close_without_point(fd);
            }
        }
        self.kernel.fs.hold(file);
        self.process.executable.replace(file).into_iter().for_each(|old| self.kernel.fs.release(old));
        self.unmap_memory();
        self.kernel.work.processes += 1;
        let process = &mut *self.process;
        (process.program, process.args, process.has_threads) = (program, args, false);
        process.memory = MemoryAccount::new(self.kernel.config.limits.memory);
        name
    }
}
