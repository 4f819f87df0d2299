//! Runs the test in place of libtest, and with it the other test that an `order` deviation names.

use super::layouts;
use crate::wasm::exec::state::Machine;
use crate::wasm::guest::Guest;
use crate::wasm::kernel::sched::scheduler::Scheduler;
use crate::wasm::kernel::time::clock::Clock;
use crate::wasm::kernel::trace::access_log::Actor;
use crate::wasm::test::{Entry, Test};
use ndwasm_model::factors::order::{Answer, OTHER_TEST};
use ndwasm_model::{Oracle, Requester};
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
pub struct TestDriver {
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

impl TestDriver {
    pub fn new(guest: &Guest, test: &Test, oracle: &mut Oracle) -> TestDriver {
        let Entry::Direct { slot, .. } = &test.entry else { return TestDriver::default() };
        let mut driver = TestDriver { own: Some(*slot), ..TestDriver::default() };
        let wanted = oracle.answers(OTHER_TEST).find_map(|answer| <&Answer>::try_from(answer).ok());
        driver.names = [&*test.name, wanted.map_or("", Answer::test)].map(str::to_owned);
        let other =
            wanted.and_then(|it| guest.tests.iter().flatten().find(|test| test.name == it.test())?.slot);
        let can_run = |answer: &Answer| matches!(answer, Answer::After(_)) || guest.features.beside;
        // After a rebuild the other test may be gone, and then the deviation is never reached.
        if let (Some(slot), true) = (other, wanted.is_some_and(can_run)) {
            driver.has_other = true;
            match oracle.ask(OTHER_TEST) {
                Some(&Answer::Beside { theirs, ours, .. }) => {
                    driver.beside = Some(Beside { slot, thread: None, theirs, ours })
                }
                _ => driver.before = Some(slot),
            }
        }
        driver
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
        let is_other_test = self.driver.has_other && !self.oracle.requester.is_test;
        Actor { thread: self.scheduler.current.unwrap_or(0), is_other_test }
    }

    /// Gives the slot of the test to run next, or zero.
    pub fn next_test(&mut self, memory: &mut GuestMemory) -> Result<u32, GuestError> {
        let (driver, features) = (&mut self.driver, &self.setting.features);
        if driver.has_begun || !driver.replaces_libtest() {
            return Ok(0);
        }
        // Natively each test has a thread of its own, and so its own thread-locals.
        if let Some(fresh) = driver.fresh_locals.take() {
            memory.copy_from_slice(&fresh, whole(&features.thread_locals))?;
        }
        if let Some(slot) = driver.before.take() {
            driver.fresh_locals = Some(memory.to_vec(whole(&features.thread_locals))?);
            return Ok(slot);
        }
        if let (Some(beside), true) = (&mut driver.beside, self.scheduler.has_spawned()) {
            let other = *beside.thread.insert(self.scheduler.threads.len() - 1);
            match beside.theirs {
                Some(_) => self.scheduler.switch_to(other),
                None => self.scheduler.hold(&mut self.clock, other),
            }
        }
        if self.access_set.is_kept() {
            self.access_set.begin(memory.to_vec(whole(&features.statics))?);
        }
        driver.has_begun = true;
        (self.oracle.requester, self.needs, self.panic) = (Requester::TEST, None, None);
        self.scheduler.begin_test();
        self.clock.begin_test();
        Ok(driver.own.unwrap_or(0))
    }

    /// Natively no two tests have the same thread.
    pub fn thread_id(&self, id: u64) -> u64 {
        if id == MAIN_ID && self.driver.fresh_locals.is_some() { EARLIER_ID } else { id }
    }

    /// Natively a test's thread has the test's name. `result` is the `Option<&str>` that std gave.
    pub fn thread_name(&mut self, memory: &mut GuestMemory, result: u32) -> Result<(), GuestError> {
        let (driver, result) = (&self.driver, GuestPtr::<[u32]>::new((result, 2)));
        let [address, len] = memory.to_vec(result)?[..] else { return Ok(()) };
        let is_main = address != 0 && *memory.as_cow(GuestPtr::new((address, len)))? == *b"main";
        let is_beside = driver.beside.as_ref().is_some_and(|it| it.thread == self.scheduler.current);
        let name = match (is_main, is_beside && address == 0) {
            (true, _) => driver.names[usize::from(!driver.has_begun)].as_bytes(),
            (false, true) => driver.names[1].as_bytes(),
            (false, false) => return Ok(()),
        };
        // The name is among the constants, which end where the statics begin.
        let constants = memory.as_cow(whole(&(0..self.setting.features.statics.start)))?;
        let found = constants.windows(name.len().max(1)).rposition(|window| window == name);
        found.map_or(Ok(()), |start| memory.copy_from_slice(&[start as u32, name.len() as u32], result))
    }

    /// Whether the `Result<(), String>` at `result` is `Ok`.
    fn is_ok(&self, memory: &GuestMemory, result: u32) -> Result<bool, GuestError> {
        // Where the layout is not known and is another, a passing test seems to fail, and never the reverse.
        let capacity = self.setting.features.layouts.vec.map_or(0, |vec| vec.capacity);
        Ok(layouts::is_no_capacity(memory.read(GuestPtr::<u32>::new(result).add(capacity)?)?))
    }

    /// A test has returned the `Result<(), String>` at `result`.
    pub fn end_test(&mut self, memory: &GuestMemory, result: u32) -> Result<(), GuestError> {
        if self.driver.has_begun {
            self.oracle.requester = Requester::RUNTIME;
            self.driver.returned_ok = Some(self.is_ok(memory, result)?);
            if self.access_set.is_kept() {
                self.access_set.end(&memory.to_vec(whole(&self.setting.features.statics))?);
            }
        }
        Ok(())
    }
}
