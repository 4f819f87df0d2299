//! Walks the stack of the running goroutine.

use super::hooks::Runtime;
use super::program::{Caller, Package};
use crate::wasm::module::symbols::CodeAddress;
use std::sync::Arc;
use wiggle::{GuestMemory, GuestPtr};

const MOST_FRAMES: usize = 256;

impl Runtime {
    /// Innermost first. Above each return address lies the frame that it returns to, and above that the next.
    fn callers(&self, memory: &GuestMemory) -> impl Iterator<Item = Arc<Caller>> {
        let mut next = Some(self.frame);
        let callers = std::iter::from_fn(move || {
            let frame = next?;
            let caller = self.program.caller(memory.read(GuestPtr::<u64>::new(frame)).ok()?)?;
            next = caller.frame_size.and_then(|size| frame.checked_add(size)?.checked_add(8));
            Some(caller)
        });
        callers.take(MOST_FRAMES)
    }

    pub fn stack(&self, memory: &GuestMemory) -> Vec<CodeAddress> {
        self.callers(memory).map(|caller| caller.address).collect()
    }

    pub fn packages(&self, memory: &GuestMemory) -> impl Iterator<Item = Package> {
        self.callers(memory).flat_map(|caller| (0..caller.packages.len()).map(move |it| caller.packages[it]))
    }
}
