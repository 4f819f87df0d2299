//! Which of the ready threads is preferred, where no deviation names one.

use super::wait::ThreadId;
use std::collections::VecDeque;

/// `ready` never has the current thread, and has the one that has been ready longest first.
pub trait Policy: Send {
    /// `name` follows from who spawned the thread and when, so unlike its id it is the same in every schedule.
    fn thread_added(&mut self, thread: ThreadId, name: u32);

    /// The current thread is about to access `address`. [`Policy::at_point`] follows.
    fn note_access(&mut self, _current: ThreadId, _address: u64, _writes: bool, _ready: &VecDeque<ThreadId>) {
    }

    /// The current thread is at the scheduling point with this number. Gives a thread that is to run in its place.
    fn at_point(&mut self, point: u64, current: ThreadId, ready: &VecDeque<ThreadId>) -> Option<ThreadId>;

    /// The current thread has used up its time slice, or has yielded.
    fn slice_ended(&mut self, current: ThreadId);

    /// The thread to run now that the last one has stopped. `None` leaves it to the queue's order.
    fn pick(&self, ready: &VecDeque<ThreadId>) -> Option<ThreadId>;
}

/// The baseline's policy: a thread runs until it stops, and then the one that has been ready longest does.
pub struct Fifo;

impl Policy for Fifo {
    fn thread_added(&mut self, _: ThreadId, _: u32) {}

    fn at_point(&mut self, _: u64, _: ThreadId, _: &VecDeque<ThreadId>) -> Option<ThreadId> {
        None
    }

    fn slice_ended(&mut self, _: ThreadId) {}

    fn pick(&self, _: &VecDeque<ThreadId>) -> Option<ThreadId> {
        None
    }
}
