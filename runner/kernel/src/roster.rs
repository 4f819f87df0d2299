//! Puts the threads of a run into words at its end: who each is, and what it waits for.

use crate::fd::channels::epoll::Epoll;
use crate::fd::description::Mode;
use crate::fd::readiness::{DescriptionId, Interest, Readiness};
use crate::fs::name;
use crate::process::table::{FIRST_PROCESS, ProcessIndex};
use crate::sched::wait::{Children, ThreadId, WaitReason};
use crate::system::System;
use crate::trace::thread_info::{ChildName, ThreadInfo};
use std::any::Any;

/// A longer list of descriptors or processes ends with a count, so that a thread fits on a line or two.
const MOST_LISTED: usize = 3;

fn listed<T>(items: &[T], conjunction: &str, words: impl FnMut(&T) -> String) -> String {
    let mut all = Vec::from_iter(items.iter().take(MOST_LISTED).map(words));
    if items.len() > MOST_LISTED {
        all.push(format!("{} more", items.len() - MOST_LISTED));
    }
    all.join(&format!(" {conjunction} "))
}

/// Cargo ends the name of a test binary with a hash of how it was built.
fn without_hash(program: &str) -> &str {
    let is_hash = |text: &str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    program.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(program, |(name, _)| name)
}

impl System {
    /// By [`ThreadId`], those that have ended included.
    pub fn roster(&mut self) -> Vec<ThreadInfo> {
        let count = self.kernel.scheduler.newest_thread().unwrap_or(System::MAIN_THREAD) + 1;
        let mut spawned = vec![0; self.kernel.processes.count()];
        let describe = |thread| {
            let process = self.kernel.processes.process_of(thread);
            let entry = &self.kernel.processes[process];
            let is_main = [entry.first_thread, entry.main_thread].contains(&thread);
            spawned[process] += usize::from(!is_main);
            ThreadInfo {
                child: self.child_name(process),
                number: if is_main { 0 } else { spawned[process] },
                name: self.context(thread).thread.name.clone(),
                is_blocked: self.wait_of(thread).is_some(),
                waits_for: self.wait_of(thread).and_then(|reason| self.describe_wait(&reason)),
            }
        };
        (0..count).map(describe).collect()
    }

    fn child_name(&self, process: ProcessIndex) -> Option<ChildName> {
        let program = name::shown(without_hash(&self.kernel.processes[process].name)).into_owned();
        (process != FIRST_PROCESS).then_some(ChildName { number: process, program })
    }

    fn process_name(&self, process: ProcessIndex) -> String {
        self.child_name(process).map_or("the test's process".to_owned(), |child| child.to_string())
    }

    fn wait_of(&self, thread: ThreadId) -> Option<WaitReason> {
        let mut blocked = self.kernel.scheduler.blocked();
        let reason = blocked.find(|(blocked, _)| *blocked == thread).map(|(_, reason)| reason);
        reason.or(self.kernel.lone_deadlock.as_ref()).cloned()
    }

    /// `None` for a sleep or a futex. There the function that the thread is in says more.
    fn describe_wait(&mut self, reason: &WaitReason) -> Option<String> {
        Some(match reason {
            WaitReason::Sleep | WaitReason::Futex(_) => return None,
            WaitReason::Ready(interests) if interests.is_empty() => return None,
            WaitReason::Ready(interests) => {
                listed(interests, "or", |interest| self.describe_interest(*interest))
            }
            WaitReason::FileLock(file) => match self.kernel.fs.path_of(*file) {
                Ok(path) => format!("a lock on {}", name::shown(&path)),
                Err(_) => "a lock on a file".to_owned(),
            },
            WaitReason::Signal => "a signal".to_owned(),
            WaitReason::Stopped => "SIGCONT, since its process is stopped".to_owned(),
            WaitReason::Child(Children::All) => "any child to end".to_owned(),
            WaitReason::Child(Children::One(child)) => format!("{} to end", self.process_name(*child)),
            WaitReason::Child(Children::InGroup(leader)) => {
                format!("a child in the group of {} to end", self.process_name(*leader))
            }
        })
    }

    fn describe_interest(&mut self, Interest { description, wanted }: Interest) -> String {
        let object = self.kernel.descriptions.object(description);
        if let Some(epoll) = object.and_then(|object| (object as &dyn Any).downcast_ref::<Epoll>()) {
            // An event loop adds its own descriptors first, and the user's after them.
            let mut watched = Vec::from_iter(epoll.keys());
            watched.sort_by_key(|key| std::cmp::Reverse(key.fd));
            if !watched.is_empty() {
                return format!(
                    "an event of {}",
                    listed(&watched, "or", |key| self.object_name(key.description))
                );
            }
        }
        let (lead, object) = (
            if wanted == Readiness::WRITABLE { "room in" } else { "input on" },
            self.object_name(description),
        );
        match &self.holders_of_other_end(description)[..] {
            [] => format!("{lead} {object}"),
            holders => {
                let holders = listed(holders, "and", |process| self.process_name(*process));
                format!("{lead} {object}, whose other end is open in {holders}")
            }
        }
    }

    fn object_name(&mut self, description: DescriptionId) -> String {
        let name = self.context(System::MAIN_THREAD).describe_object(description);
        name.unwrap_or_else(|| "a descriptor that was closed".to_owned())
    }

    /// The processes that could end a wait on a pipe or a connection. Often one of them has forgotten to close it.
    fn holders_of_other_end(&mut self, own: DescriptionId) -> Vec<ProcessIndex> {
        let end = |system: &mut System, id| {
            let description = system.kernel.descriptions.find(id)?;
            Some((description.object.resource()?, description.mode))
        };
        let Some((channel, mode)) = end(self, own) else { return Vec::new() };
        let all = 0..self.processes.len();
        let holds = |process: &ProcessIndex| {
            let table = &self.processes[*process].descriptors;
            let others =
                Vec::from_iter(table.all().filter_map(|fd| table.get(fd).ok()).filter(|id| *id != own));
            let mut ends = others.into_iter().filter_map(|id| end(self, id));
            ends.any(|other| other.0 == channel && (other.1 | mode).contains(Mode::READ | Mode::WRITE))
        };
        all.filter(holds).collect()
    }
}
