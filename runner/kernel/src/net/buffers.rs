//! The account of the bytes that wait in pipes and sockets, which keeps a flood from filling the host's memory.

use crate::error::Result;
use crate::limits::Limit;

/// One for the whole kernel. A stream charges it by itself, and any other queue has to.
pub struct Buffers {
    used: u64,
    limit: u64,
}

impl Buffers {
    pub fn new(limit: u64) -> Buffers {
        Buffers { used: 0, limit }
    }

    /// Accounts for `len` more bytes, or stops the run.
    pub fn charge(&mut self, len: usize) -> Result<()> {
        let used = self.used.saturating_add(len as u64);
        if used > self.limit {
            return Err(Limit::Buffers(self.limit).into());
        }
        self.used = used;
        Ok(())
    }

    /// Gives back what was charged.
    pub fn release(&mut self, len: usize) {
        self.used -= len as u64;
    }
}
