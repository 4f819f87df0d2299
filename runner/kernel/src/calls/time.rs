//! The calls that read a clock or the random source.

use crate::context::Context;
use crate::error::Capability;
use crate::time::clock::ClockKind;
use crate::time::zone::Zone;

impl Context<'_> {
    /// The time in nanoseconds.
    pub fn read_clock(&mut self, clock: ClockKind) -> u64 {
        if self.thread.seeding().is_none() {
            return self.kernel.clock.read(&mut self.kernel.oracle, clock);
        }
        // The guest only wants a seed. Without its top bits, any number is a time that a guest can represent.
        let mut bytes = [0; 8];
        self.random(&mut bytes);
        u64::from_le_bytes(bytes) >> 2
    }

    /// The time for a language runtime's own use, such as for pacing its garbage collector. It is no choice of the test's.
    pub fn read_clock_for_runtime(&mut self, clock: ClockKind) -> u64 {
        self.as_runtime(|os| os.kernel.clock.read_for_runtime(&mut os.kernel.oracle, clock))
    }

    /// The time zone that `TZ` names.
    pub fn time_zone(&mut self) -> Zone {
        let name = self.variable(b"TZ").unwrap_or_default();
        Zone::named(&String::from_utf8_lossy(&name)).unwrap_or_else(|| {
            self.kernel.refuse(Capability::Feature("a time zone file of its own in `localtime`"));
            Zone::UTC
        })
    }

    /// In nanoseconds.
    pub fn clock_resolution(&mut self, clock: ClockKind) -> u64 {
        self.kernel.clock.resolution(&mut self.kernel.oracle, clock)
    }

    pub fn random(&mut self, bytes: &mut [u8]) {
        self.kernel.work.bytes += bytes.len() as u64;
        self.services().random(bytes);
    }
}
