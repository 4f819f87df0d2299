//! Holds a process to its memory limit. The memory itself is wasmtime's.

pub struct MemoryAccount {
    limit: u64,
    used: u64,
    /// Whether growth was ever refused. A guest that is refused aborts just as it does for a panic, so only this tells
    /// the two apart.
    pub was_refused: bool,
}

impl MemoryAccount {
    pub(crate) fn new(limit: u64) -> MemoryAccount {
        MemoryAccount { limit, used: 0, was_refused: false }
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.used.saturating_add(bytes) <= self.limit
    }

    /// Counts `bytes` more, and gives whether they fit.
    pub fn charge(&mut self, bytes: u64) -> bool {
        let fits = self.has_room_for(bytes);
        self.used += if fits { bytes } else { 0 };
        self.was_refused |= !fits;
        fits
    }

    /// Takes back bytes that were charged.
    pub fn refund(&mut self, bytes: u64) {
        self.used -= bytes;
    }
}
