//! The trait for whatever a descriptor can refer to, and the parts of the kernel that such an object may use.

pub use super::buffer::{ReadBuffer, WriteBuffer};
use super::channels::pipes::Pipes;
use super::readiness::{DescriptionId, Polled, Readiness, Request, Requests};
use crate::config::Config;
use crate::console::Console;
use crate::error::{Capability, Errno, Result};
use crate::fs::node::{FileType, NodeId, Stamp, Unnamed};
use crate::fs::tree::FileSystem;
use crate::net::buffers::Buffers;
use crate::net::network::Network;
use crate::sched::thread::{Seeding, Thread};
use crate::signal::state::Signals;
use crate::time::clock::Clock;
use crate::time::timers::Timer;
use crate::trace::event::Resource;
use ndwasm_model::factors::fs::{self, Mishap, Transfer};
use ndwasm_model::factors::hash;
use ndwasm_model::factors::random::Entropy;
use ndwasm_model::{Factor, Oracle};
use std::any::Any;

/// A kind of thing that can be open. The defaults are those of a stream that does not support the operation.
///
/// An object never blocks or wakes a thread. Where it is not ready it gives [`Errno::Again`]. The kernel then blocks the
/// caller, unless its description is non-blocking, and wakes it after the next [`Services::notify`] for that description.
pub(crate) trait Object: Any + Send {
    /// What `fstat` and `/proc/self/fd` show for it if it has no node. `own` is its description.
    fn unnamed(&self, own: DescriptionId) -> Unnamed {
        Unnamed::Pipe { inode: own.inode() }
    }

    /// Whether its readiness comes over TCP or UDP, so that epoll may learn of it in another order.
    fn is_networked(&self) -> bool {
        false
    }

    /// It has been given its description, by which it and its peers name it to the kernel.
    fn installed(&mut self, _: &mut Services, _own: DescriptionId) {}

    /// What a read, a write, a poll or a close of it has a scheduling point on, if threads communicate through it. A blocking
    /// write to such an object goes on until all is written.
    fn resource(&self) -> Option<Resource<'static>> {
        None
    }

    /// What it is, in words for a report of a deadlock.
    fn describe(&self, _: &Services) -> String {
        "a file".to_owned()
    }

    /// How many nanoseconds a call waits for it to be `wanted`, before it gives [`Errno::Again`].
    fn timeout(&self, _: &Services, _wanted: Readiness) -> Option<u64> {
        None
    }

    /// A time that was given to [`Services::set_timer`] has come. Any thread may be running, so this must ask the oracle nothing.
    fn on_timer(&mut self, _: &mut Services, _tag: u64) {}

    /// `None` for what is not in the file system.
    fn file_type(&self) -> Option<FileType> {
        None
    }

    /// Fills some of `buffer` from `offset`, or else from the current position, and gives how much.
    fn read(
        &mut self,
        _: &mut Services,
        _buffer: &mut dyn ReadBuffer,
        _offset: Option<u64>,
    ) -> Result<usize> {
        Err(Errno::Inval.into())
    }

    /// Writes some of `bytes`, and gives how much.
    fn write(&mut self, _: &mut Services, _bytes: WriteBuffer, _at: WriteAt) -> Result<usize> {
        Err(Errno::Inval.into())
    }

    fn poll(&self, services: &Services) -> Result<Polled>;

    /// Moves the position, and gives the new one.
    fn seek(&mut self, _: &mut Services, _from: Whence, _delta: i64) -> Result<u64> {
        Err(Errno::Spipe.into())
    }

    /// Its node in the file system, if it has one and that has been looked up.
    fn known_node(&self) -> Option<NodeId> {
        None
    }

    /// Its node in the file system, if it has one.
    fn node(&mut self, _: &mut Services) -> Result<Option<NodeId>> {
        Ok(self.known_node())
    }

    /// The last reference to its description is gone.
    fn close(&mut self, _: &mut Services) {}
}

#[derive(Clone, Copy, Debug)]
pub enum Whence {
    Start,
    Current,
    End,
}

impl Whence {
    /// Where a seek by `delta` ends in a file of `size` bytes.
    pub(crate) fn apply(self, delta: i64, position: u64, size: u64) -> Result<u64> {
        let from = match self {
            Whence::Start => 0,
            Whence::Current => position,
            Whence::End => size,
        };
        let position = from.checked_add_signed(delta).filter(|position| i64::try_from(*position).is_ok());
        Ok(position.ok_or(Errno::Inval)?)
    }
}

/// Where a write goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WriteAt {
    /// `None` is the current position, which then moves.
    pub offset: Option<u64>,
    /// Whether the description has the flag for appending.
    pub appends: bool,
    /// Whether it has `O_DIRECT`, which makes packets of what is written to a pipe.
    pub is_direct: bool,
}

/// The kernel without its descriptions and its scheduler, and the calling thread.
pub(crate) struct Services<'a> {
    pub config: &'a Config,
    pub oracle: &'a mut Oracle,
    pub clock: &'a mut Clock,
    pub console: &'a mut Console,
    pub fs: &'a mut FileSystem,
    pub buffers: &'a mut Buffers,
    pub pipes: &'a mut Pipes,
    pub net: &'a mut Network,
    pub refused: &'a mut Option<Capability>,
    pub entropy: &'a mut Entropy,
    pub thread: &'a mut Thread,
    pub signals: &'a mut Signals,
    pub requests: &'a mut Requests,
    pub channels: &'a mut u64,
}

impl Services<'_> {
    /// Notes that the guest has tried something that the sandbox lacks.
    pub fn refuse(&mut self, capability: Capability) {
        self.refused.get_or_insert(capability);
    }

    /// Says that a description may have become ready in one of these ways. Before the call ends, the kernel wakes the threads
    /// that wait for that and tells the epolls that watch it. Each notification is one edge. A closed description is passed over.
    pub fn notify(&mut self, description: DescriptionId, readiness: Readiness) {
        self.requests.notify(description, readiness);
    }

    /// Drops a reference that an object holds to a description, before the call ends.
    pub fn release(&mut self, description: DescriptionId) {
        self.requests.0.push_back(Request::Release(description));
    }

    /// Has [`Object::on_timer`] called `at` this many nanoseconds from the start of the run, unless the description is
    /// closed by then. Its earlier timers stay.
    pub fn set_timer(&mut self, description: DescriptionId, at: u64, tag: u64) {
        self.clock.timers.set(at, Timer { description, tag });
    }

    /// A number for [`Resource::Channel`] that nothing else in the run has. They count from 1.
    pub fn new_channel(&mut self) -> u64 {
        *self.channels += 1;
        *self.channels
    }

    /// The time to put on a file that changes now. Like any read of the clock, it moves time on.
    pub fn stamp(&mut self) -> Stamp {
        Stamp::Elapsed(self.clock.tick(self.oracle))
    }

    /// How many of `len` bytes a read or a write moves in this world.
    pub fn transfer(&mut self, kind: Transfer, len: usize) -> Result<usize> {
        if self.thread.is_reporting_failure {
            return Ok(len);
        }
        fs::transfer(self.oracle, kind, len)
            .map_err(|mishap| if mishap == Mishap::DiskFull { Errno::Nospc } else { Errno::Intr }.into())
    }

    /// Fills `bytes` from the random source, or from the factor for which the thread is making a seed.
    pub fn random(&mut self, bytes: &mut [u8]) {
        match self.thread.next_random.take().or(self.thread.seeding.last().copied()) {
            Some(Seeding::Fixed) => bytes.fill(hash::BASELINE_BYTE),
            Some(Seeding::SharedHashSeed) => _ = hash::shared_seed(self.oracle, bytes),
            Some(Seeding::For(Factor::Hash)) => hash::keys(self.oracle, bytes),
            Some(Seeding::For(_)) | None => self.entropy.draw(self.oracle, bytes),
        }
    }
}
