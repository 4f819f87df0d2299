//! Runs the test in place of libtest, and with it the other test that an `order` deviation names.

use super::clock::Clock;
use super::journal::Actor;
use super::machine::Machine;
use super::threads::Scheduler;
use super::{Entry, Test};
use crate::guest::{Guest, layouts};
use crate::world::factors::order::{Answer, COMPANY};
use crate::world::{Oracle, Voice};
use std::ops::Range;
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// std's number for the main thread, and the one that an earlier test gets in its place.
const MAIN_ID: u64 = 1;
const EARLIER_ID: u64 = u32::MAX as u64;

/// A test on another thread, and the touches at which the two change places.
struct Beside {
    slot: u32,
    thread: Option<usize>,
    /// How many touches are left to each, before the other runs.
    theirs: Option<u32>,
    ours: Option<u32>,
}

/// Tests are known by their slots in the table.
#[derive(Default)]
pub struct Company {
    before: Option<u32>,
    beside: Option<Beside>,
    own: Option<u32>,
    /// The names of the test and of the other one.
    names: [String; 2],
    /// Whether the world has another test at all.
    pub has_other: bool,
    pub has_begun: bool,
    /// Whether the test returned `Ok`, once it has returned.
    pub returned_ok: Option<bool>,
    /// Thread-local storage as it was before the first test.
    fresh_locals: Option<Vec<u8>>,
}

impl Company {
    pub fn new(guest: &Guest, test: &Test, oracle: &mut Oracle) -> Company {
        let Entry::Direct { slot, .. } = &test.entry else { return Company::default() };
        let mut company = Company { own: Some(*slot), ..Company::default() };
        let wanted = oracle.answers(COMPANY).find_map(|answer| <&Answer>::try_from(answer).ok());
        company.names = [&*test.name, wanted.map_or("", Answer::test)].map(str::to_owned);
        let other =
            wanted.and_then(|it| guest.tests.iter().flatten().find(|test| test.name == it.test())?.slot);
        let can_run = |answer: &Answer| matches!(answer, Answer::After(_)) || guest.hooked.beside;
        // After a rebuild the other test may be gone, and then the deviation is never reached.
        if let (Some(slot), true) = (other, wanted.is_some_and(can_run)) {
            company.has_other = true;
            match oracle.ask(COMPANY) {
                Some(&Answer::Beside { theirs, ours, .. }) => {
                    company.beside = Some(Beside { slot, thread: None, theirs, ours })
                }
                _ => company.before = Some(slot),
            }
        }
        company
    }

    pub fn replaces_libtest(&self) -> bool {
        self.own.is_some()
    }

    /// The test for which the guest is to make a thread, or zero.
    pub fn beside(&self) -> u32 {
        self.beside.as_ref().map_or(0, |beside| beside.slot)
    }

    /// Whether the next thread to be spawned is that one.
    pub fn is_starting(&self) -> bool {
        self.beside.as_ref().is_some_and(|beside| beside.thread.is_none())
    }

    /// The current thread is about to touch a static or a file.
    pub fn touch(&mut self, scheduler: &mut Scheduler, clock: &mut Clock) {
        let Some(Beside { thread: Some(other), theirs, ours, .. }) = &mut self.beside else { return };
        let is_other = scheduler.current == Some(*other);
        let left = if is_other { theirs } else { ours };
        let is_due = *left == Some(0);
        *left = left.and_then(|left| left.checked_sub(1));
        match (is_due, is_other) {
            (true, true) => {
                scheduler.hold(clock, *other);
                scheduler.deviated = true;
            }
            (true, false) => scheduler.release(true),
            (false, _) => {}
        }
    }
}

fn whole(range: &Range<u32>) -> GuestPtr<[u8]> {
    GuestPtr::new((range.start, range.len() as u32))
}

impl Machine {
    pub fn actor(&self) -> Actor {
        let is_other_test = self.company.has_other && !self.oracle.voice.is_heard;
        Actor { thread: self.scheduler.current.unwrap_or(0), is_other_test }
    }

    /// Gives the slot of the test to run next, or zero.
    pub fn next_test(&mut self, memory: &mut GuestMemory) -> Result<u32, GuestError> {
        let (company, hooked) = (&mut self.company, &self.setting.hooked);
        if company.has_begun || !company.replaces_libtest() {
            return Ok(0);
        }
        // Natively each test has a thread of its own, and so its own thread-locals.
        if let Some(fresh) = company.fresh_locals.take() {
            memory.copy_from_slice(&fresh, whole(&hooked.thread_locals))?;
        }
        if let Some(slot) = company.before.take() {
            company.fresh_locals = Some(memory.to_vec(whole(&hooked.thread_locals))?);
            return Ok(slot);
        }
        if let (Some(beside), true) = (&mut company.beside, self.scheduler.has_spawned()) {
            let other = *beside.thread.insert(self.scheduler.threads.len() - 1);
            match beside.theirs {
                Some(_) => self.scheduler.switch_to(other),
                None => self.scheduler.hold(&mut self.clock, other),
            }
        }
        if self.footprint.is_kept() {
            self.footprint.begin(memory.to_vec(whole(&hooked.statics))?);
        }
        company.has_begun = true;
        (self.oracle.voice, self.needs, self.panic) = (Voice::TEST, None, None);
        self.scheduler.begin_test();
        self.clock.begin_test();
        Ok(company.own.unwrap_or(0))
    }

    /// Natively no two tests have the same thread.
    pub fn thread_id(&self, id: u64) -> u64 {
        if id == MAIN_ID && self.company.fresh_locals.is_some() { EARLIER_ID } else { id }
    }

    /// Natively a test's thread has the test's name. `result` is the `Option<&str>` that std gave.
    pub fn thread_name(&mut self, memory: &mut GuestMemory, result: u32) -> Result<(), GuestError> {
        let (company, result) = (&self.company, GuestPtr::<[u32]>::new((result, 2)));
        let [address, len] = memory.to_vec(result)?[..] else { return Ok(()) };
        let is_main = address != 0 && *memory.as_cow(GuestPtr::new((address, len)))? == *b"main";
        let is_beside = company.beside.as_ref().is_some_and(|it| it.thread == self.scheduler.current);
        let name = match (is_main, is_beside && address == 0) {
            (true, _) => company.names[usize::from(!company.has_begun)].as_bytes(),
            (false, true) => company.names[1].as_bytes(),
            (false, false) => return Ok(()),
        };
        // The name is among the constants, which end where the statics begin.
        let constants = memory.as_cow(whole(&(0..self.setting.hooked.statics.start)))?;
        let found = constants.windows(name.len().max(1)).rposition(|window| window == name);
        found.map_or(Ok(()), |start| memory.copy_from_slice(&[start as u32, name.len() as u32], result))
    }

    /// Whether the `Result<(), String>` at `result` is `Ok`.
    fn is_ok(&self, memory: &GuestMemory, result: u32) -> Result<bool, GuestError> {
        // Where the layout is not known and is another, a passing test seems to fail, and never the reverse.
        let capacity = self.setting.hooked.layouts.vec.map_or(0, |vec| vec.capacity);
        Ok(layouts::is_no_capacity(memory.read(GuestPtr::<u32>::new(result).add(capacity)?)?))
    }

    /// A test has returned the `Result<(), String>` at `result`.
    pub fn end_test(&mut self, memory: &GuestMemory, result: u32) -> Result<(), GuestError> {
        if self.company.has_begun {
            self.oracle.voice = Voice::RUNTIME;
            self.company.returned_ok = Some(self.is_ok(memory, result)?);
            if self.footprint.is_kept() {
                self.footprint.end(&memory.to_vec(whole(&self.setting.hooked.statics))?);
            }
        }
        Ok(())
    }
}
