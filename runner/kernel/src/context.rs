//! What a system call works on: the kernel, the calling process and the calling thread.
//!
//! They are three fields and not one tree, so that a call can change all three at once without locks or cells.

use crate::fd::object::Services;
use crate::kernel::Kernel;
use crate::process::state::Process;
use crate::sched::thread::Thread;
use crate::trace::event::{AccessKind, Actor, CodeAddress, Event, Origin, Resource};
use ndwasm_model::Requester;
use std::sync::Arc;

/// The system calls are its methods, in `calls/`.
pub struct Context<'a> {
    pub kernel: &'a mut Kernel,
    pub process: &'a mut Process,
    pub thread: &'a mut Thread,
}

impl Context<'_> {
    /// The same context for a shorter time.
    pub fn reborrow(&mut self) -> Context<'_> {
        Context { kernel: self.kernel, process: self.process, thread: self.thread }
    }

    /// Says for whom this thread asks from now on: the test, or the code round it.
    pub fn set_requester(&mut self, requester: Requester) {
        self.thread.requester = requester;
        self.kernel.oracle.requester = requester;
    }

    /// Does something for a language's runtime, so that what it asks is no choice of the test's.
    pub fn as_runtime<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        self.as_requester(Requester::RUNTIME, act)
    }

    /// Asks something on behalf of a test that has not begun yet.
    pub fn as_test<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        self.as_requester(Requester::TEST, act)
    }

    fn as_requester<T>(&mut self, requester: Requester, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.thread.requester;
        self.set_requester(requester);
        let result = act(self);
        self.set_requester(before);
        result
    }

    /// Sends an event of this thread's to whoever reads the stream.
    pub fn emit(&mut self, event: Event) {
        let requester = self.thread.requester;
        let is_other_test = self.kernel.has_other_test && !requester.is_test;
        let origin = Origin { actor: Actor { thread: self.thread.id, is_other_test }, requester };
        self.kernel.events.emit(origin, &event);
    }

    /// Notes a use of something that another thread or test could use too.
    pub fn note_access(&mut self, resource: Resource, kind: AccessKind) {
        self.emit(Event::Access { resource, kind, deviates: false });
    }

    /// Says where in the guest that call was made, innermost frame first.
    pub fn give_stack(&mut self, stack: Vec<CodeAddress>) {
        let stack = Arc::from(stack);
        for asked in self.kernel.oracle.take_traced() {
            self.emit(Event::Choice { asked: &asked, stack: &stack });
        }
        self.emit(Event::Stack(&stack));
    }

    pub(crate) fn services(&mut self) -> Services<'_> {
        self.with_descriptions().0
    }

    /// The kernel in two parts, so that an open object can use the rest of it.
    pub(crate) fn with_descriptions(&mut self) -> (Services<'_>, &mut crate::fd::description::Descriptions) {
        let Kernel {
            signals,
            config,
            oracle,
            clock,
            console,
            fs,
            buffers,
            pipes,
            net,
            refused,
            descriptions,
            entropy,
            requests,
            channels,
            ..
        } = self.kernel;
        (
            Services {
                signals,
                config,
                oracle,
                clock,
                console,
                fs,
                buffers,
                pipes,
                net,
                refused,
                entropy,
                thread: self.thread,
                requests,
                channels,
            },
            descriptions,
        )
    }
}
