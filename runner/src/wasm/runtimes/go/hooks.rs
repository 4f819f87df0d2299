//! The host's side of a Go program: tells the choices of its code from the runtime's own business.

use super::program::{Package, Program};
use crate::wasm::exec::state::Machine;
use crate::wasm::instrument::abi::GoEvent;
use crate::wasm::instrument::hook::Capability;
use crate::wasm::kernel::time::clock::Kind;
use crate::wasm::module::symbols::CodeAddress;
use ndwasm_model::Requester;
use ndwasm_model::factors::hash;
use std::sync::Arc;
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// No variable's name is longer.
const LONGEST_NAME: u32 = 4_096;

const ENOSYS: u32 = 52;

pub struct Runtime {
    pub program: Arc<Program>,
    /// Where the return address of the call under way is.
    pub frame: u32,
    has_seeded: bool,
    /// Whether the program's own code has read a clock, or set a timer.
    uses_time: bool,
    /// The stack at which the test first failed, and how much it had printed by then.
    pub failed: Option<(Vec<CodeAddress>, usize)>,
    /// The stack of the last panic.
    pub panicked: Vec<CodeAddress>,
}

impl Runtime {
    pub fn new(program: &Arc<Program>) -> Runtime {
        let program = Arc::clone(program);
        Runtime { program, frame: 0, has_seeded: false, uses_time: false, failed: None, panicked: Vec::new() }
    }

    /// Whether the random bytes that are asked for are the runtime's seed, which is the first draw.
    pub fn takes_seed(&mut self) -> bool {
        !std::mem::replace(&mut self.has_seeded, true)
    }

    /// A read is the program's if it comes through the package `time`, and not from `testing`.
    fn reads_for_program(&self, memory: &GuestMemory) -> bool {
        let mut callers = self.packages(memory).skip_while(|it| *it == Package::Runtime);
        callers.next().is_some_and(|first| first != Package::Testing && first != Package::Other)
            && callers
                .find(|it| !matches!(it, Package::Time | Package::Runtime))
                .is_some_and(|it| it != Package::Testing)
    }
}

impl Machine {
    /// Does what is no choice of the test's.
    pub fn not_by_test<T>(&mut self, act: impl FnOnce(&mut Machine) -> T) -> T {
        let requester = std::mem::replace(&mut self.oracle.requester, Requester::RUNTIME);
        let result = act(self);
        self.oracle.requester = requester;
        result
    }

    /// The time, if it is Go's runtime that asks for its own sake.
    pub fn time_for_go(&mut self, memory: &GuestMemory, kind: Kind) -> Option<u64> {
        let go = self.go.as_mut()?;
        if go.reads_for_program(memory) {
            go.uses_time = true;
            return None;
        }
        Some(self.not_by_test(|machine| machine.clock.glance(&mut machine.oracle, kind)))
    }

    /// All goroutines wait for a timer. A pause here would have no line, and one where a timer is set does
    /// as much.
    pub fn idle_go(&mut self, nanos: u64) {
        let idle = |machine: &mut Machine| machine.clock.idle(&mut machine.oracle, nanos);
        if self.go.as_ref().is_some_and(|go| go.uses_time) { idle(self) } else { self.not_by_test(idle) }
    }

    /// One [`GoEvent`]. The call's arguments, and then its results, follow the return address at `frame`.
    pub fn serve_go(&mut self, memory: &mut GuestMemory, event: u32, frame: u32) -> Result<(), GuestError> {
        let (Some(go), Some(event)) = (&mut self.go, GoEvent::ALL.get(event as usize)) else { return Ok(()) };
        go.frame = frame;
        let argument = |index: u32| GuestPtr::<u64>::new(frame).add(1 + index);
        match event {
            GoEvent::Import => {}
            // Each map, and each walk over one, then has a choice and a line of its own.
            GoEvent::Drew => {
                let mut bytes = [0; 8];
                match go.packages(memory).next() {
                    Some(Package::Random) => self.entropy.draw(&mut self.oracle, &mut bytes),
                    _ => hash::keys(&mut self.oracle, &mut bytes),
                }
                memory.write(argument(0)?, u64::from_le_bytes(bytes))?;
            }
            // The runtime has had this world's variables since it started. These only make the choice.
            GoEvent::Getenv | GoEvent::Environ if !go.packages(memory).any(|it| it == Package::Other) => {}
            GoEvent::Getenv => {
                let (address, len) = (memory.read(argument(0)?)? as u32, memory.read(argument(1)?)? as u32);
                let name = memory.as_cow(GuestPtr::new((address, len.min(LONGEST_NAME))))?;
                self.environment.value(&self.setting, &mut self.oracle, &String::from_utf8_lossy(&name));
            }
            GoEvent::Environ => _ = self.environment.varied(&self.setting, &mut self.oracle),
            GoEvent::Fail if go.failed.is_none() => {
                go.failed = Some((go.stack(memory), self.streams.stdout.len()))
            }
            GoEvent::Fail => {}
            GoEvent::Process => _ = self.needs.get_or_insert(Capability::Process),
            GoEvent::Errno if memory.read(argument(0)?)? as u32 != ENOSYS => {}
            GoEvent::Lacking | GoEvent::Errno => _ = self.needs.get_or_insert(Capability::Other),
            GoEvent::Panic => go.panicked = go.stack(memory),
        }
        Ok(())
    }
}
