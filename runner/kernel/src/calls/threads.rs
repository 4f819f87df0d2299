//! Where a running thread can lose the processor: scheduling points, yields, long loops, and its end.
//!
//! After any of these the executor looks at which thread is the current one.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::limits::Limit;
use crate::process::table::ProcessIndex;
use crate::sched::hang::{HangWatch, Progress};
use crate::sched::hurry::Running;
use crate::sched::scheduler::Point;
use crate::sched::thread::Thread;
use crate::trace::event::{AccessKind, Event, Resource};
use ndwasm_model::Requester;
use ndwasm_model::factors::schedule;

impl Context<'_> {
    /// A scheduling point: the thread is about to read or write `resource`, and another may run first.
    pub fn point(&mut self, resource: Resource, kind: AccessKind) {
        if self.kernel.events.has_readers() {
            self.emit(Event::Synchronises { resource, kind });
        }
        let Kernel { scheduler, oracle, clock, .. } = self.kernel;
        scheduler.count_point();

        if !self.thread.stops_at_points() {
            return;
        }
        scheduler.deviated = false;
        if resource.is_shared_by_tests() {
            scheduler.count_paired_access(clock);
        }
        let is_private = matches!(resource, Resource::Memory { .. }) && !self.process.has_threads;
        if scheduler.has_spawned() && !is_private && scheduler.current() == Some(self.thread.id) {
            let point = Point { address: resource.key(), writes: kind == AccessKind::Write, is_racy: false };
            scheduler.point(oracle, clock, self.thread.id, point);
        }
        let deviates = scheduler.deviated;
        self.settle();
        self.emit(Event::Access { resource, kind, deviates });
    }

    /// The point that comes before a system call whose effect another thread could see. A call begins with this, before
    /// it changes anything, since it is made again after the point. It has one point, however often it is made.
    pub(crate) fn point_before_call(&mut self, resource: Resource) -> Result<()> {
        if self.thread.has_passed_point || self.thread.point_countdown == 0 {
            return Ok(());
        }
        self.thread.point_countdown -= 1;
        if self.thread.point_countdown > 0 {
            return Ok(());
        }
        self.point(resource, AccessKind::Write);
        (self.thread.has_passed_point, self.thread.point_countdown) = (true, self.kernel.scheduler.stride());
        Err(Error::Restart)
    }

    pub(super) fn may_be_switched_out(&self) -> bool {
        self.kernel.scheduler.has_spawned() && !self.thread.is_pinned()
    }

    pub fn yield_now(&mut self) {
        if self.may_be_switched_out() {
            self.kernel.scheduler.yield_now(&mut self.kernel.oracle, &mut self.kernel.clock, self.thread.id);
            self.settle();
        }
    }

    /// The thread has been round its loops `turns` times more. Without this, a loop that has no point would never end its slice.
    pub fn note_loop_turns(&mut self, turns: u64) {
        self.kernel.clock.note_long_loop();
        if self.may_be_switched_out() {
            self.kernel.scheduler.looped(
                &mut self.kernel.oracle,
                &mut self.kernel.clock,
                self.thread.id,
                turns,
            );
            self.settle();
        } else if self.has_alarm() && !self.thread.is_pinned() {
            self.kernel.scheduler.loop_alone(&mut self.kernel.clock, self.thread.id, turns);
            self.settle();
        }
    }

    /// The thread has been round its loops many times, and this is its memory. Gives whether the test seems to hang.
    pub fn hangs(&mut self, memory: &[u8]) -> bool {
        let Kernel { oracle, scheduler, clock, work, hang_watch, hurry, .. } = self.kernel;
        let Some(patience) = schedule::patience(oracle) else { return false };
        let deadlines = &mut scheduler.deadlines();
        let progress = Progress { work: work.own(), now: clock.elapsed(), deadlines, memory };
        hurry.is_some()
            || hang_watch.get_or_insert_with(|| HangWatch::new(patience, &progress)).hangs(progress)
    }

    /// Takes the next step of a [hurry](crate::sched::hurry) in a test that seems to hang. Gives false if none is left.
    pub fn hurry(&mut self, memory: &mut [u8], constants: &[u32]) -> bool {
        let Kernel { clock, work, hurry, .. } = self.kernel;
        let process = Running { index: self.process.index, memory, constants };
        hurry.get_or_insert_default().step(clock, work.own(), process)
    }

    /// Another test begins before the one that is checked. The work of those before it does not count towards a hang.
    pub fn begin_other_test(&mut self) {
        (self.kernel.hang_watch, self.kernel.hurry) = (None, None);
        self.kernel.clock.shortest_sleep = 0;
    }

    /// Gives a thread of `process` its name and its place in the queue.
    pub(crate) fn new_thread(&mut self, process: ProcessIndex) -> std::result::Result<Thread, Limit> {
        let Context { kernel, thread: parent, .. } = self;
        let limit = kernel.config.limits.threads;
        let alive = kernel.scheduler.other_threads().count() as u64 + 1;
        if alive >= limit {
            return Err(Limit::Threads(limit));
        }
        kernel.clock.note_block();
        kernel.work.threads += 1;
        kernel.work.most_threads = kernel.work.most_threads.max(alive + 1);
        parent.children += 1;
        let requester = parent.requester.child(parent.children);
        let thread = kernel.scheduler.spawn(&mut kernel.oracle, requester.thread);
        self.inherit_signal_mask();
        self.emit(Event::Spawned(thread));
        Ok(Thread::new(thread, process, requester))
    }

    /// Whether the calling thread runs the `main` of its process's program.
    pub fn is_main_thread(&self) -> bool {
        self.kernel.processes[self.process.index].main_thread == self.thread.id
    }

    pub fn exit_thread(&mut self) {
        self.kernel.processes[self.process.index].threads.retain(|thread| *thread != self.thread.id);
        self.release_thread_signals();
        self.kernel.scheduler.exit(&mut self.kernel.oracle, &mut self.kernel.clock);
        self.settle();
        let deviates = self.kernel.scheduler.deviated;
        self.emit(Event::Access { resource: Resource::Nothing, kind: AccessKind::Wait, deviates });
        self.emit(Event::ThreadEnded);
        // A thread that has ended has no stack at which to show a choice.
        self.kernel.oracle.take_traced();
    }

    /// The calling thread enters the body of the test. Nothing that a test runner or an earlier test did counts for it:
    /// not what was refused, not the threads that were spawned, and not the time that has passed.
    pub fn begin_test(&mut self, statics: &[u8]) {
        self.emit(Event::TestBegan { statics });
        self.set_requester(Requester::TEST);
        (self.kernel.refused, self.kernel.fs.missed_outside, self.kernel.hang_watch) = (None, None, None);
        self.thread.children = 0;
        self.kernel.clock.begin_test();
    }

    pub fn end_test(&mut self, statics: &[u8]) {
        self.set_requester(Requester::RUNTIME);
        self.emit(Event::TestEnded { statics });
    }
}
