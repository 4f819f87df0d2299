//! What the hooks keep during one run of a Go program, and the walk over the running goroutine's stack.

use super::program::{Caller, GoProgram, Package};
use crate::wasm::exec::host::memory::GuestMemory;
use ndwasm_kernel::trace::event::CodeAddress;
use std::sync::Arc;

/// As many as the engine keeps of any other guest's stack.
const MOST_FRAMES: usize = 256;

#[derive(Default)]
pub struct GoState {
    /// Where the return address of the call under way is.
    pub frame: u32,
    /// Whether the program's own code has read a clock, or set a timer.
    pub uses_time: bool,
    pub first_failure: Option<MarkedFailure>,
    /// The stack of the last panic.
    pub panicked: Vec<CodeAddress>,
}

/// Where a test was marked as failed.
pub struct MarkedFailure {
    pub stack: Vec<CodeAddress>,
    /// How many bytes it had printed by then.
    pub printed: usize,
}

impl GoState {
    /// Innermost first. Above each return address lies the frame that it returns to, and above that the next.
    fn callers(&self, program: &GoProgram, memory: &GuestMemory) -> impl Iterator<Item = Arc<Caller>> {
        let mut next = Some(self.frame);
        let callers = std::iter::from_fn(move || {
            let frame = next?;
            let caller = program.caller(u64::from_le_bytes(memory.array(frame).ok()?))?;
            next = caller.frame_size.and_then(|size| frame.checked_add(size)?.checked_add(8));
            Some(caller)
        });
        callers.take(MOST_FRAMES)
    }

    pub fn stack(&self, program: &GoProgram, memory: &GuestMemory) -> Vec<CodeAddress> {
        self.callers(program, memory).map(|caller| caller.address).collect()
    }

    /// The package of each call under way, innermost first.
    pub fn packages(&self, program: &GoProgram, memory: &GuestMemory) -> impl Iterator<Item = Package> {
        self.callers(program, memory)
            .flat_map(|caller| (0..caller.packages.len()).map(move |it| caller.packages[it]))
    }
}
