//! Ends a run that has had its real time.
//!
//! Each `host_call` looks at the timer, and `guest/work_counter.rs` sees to it that a guest makes one often enough.

use super::state::Machine;
use crate::wasm::kernel::interrupt;
use crate::wasm::kernel::limits::Limit;
use crate::wasm::run::result::HostError;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// How closely a timeout is kept.
const TICK: Duration = Duration::from_millis(10);
/// A longer gap between two looks is taken to be one in which ndwasm itself was suspended.
const LONGEST_GAP: Duration = Duration::from_secs(5);

/// Reading this costs far less than reading the clock, so a look does that only once a tick.
static TICKS: AtomicU64 = AtomicU64::new(0);

pub struct Timer {
    tick: u64,
    last: Instant,
    spent: Duration,
}

impl Timer {
    pub fn start() -> Timer {
        Timer { tick: TICKS.load(Ordering::Relaxed), last: Instant::now(), spent: Duration::ZERO }
    }
}

/// Starts the thread that ticks, unless it runs already.
pub fn keep_ticking() -> Result<(), HostError> {
    static TICKER: OnceLock<Result<(), HostError>> = OnceLock::new();
    let tick = || {
        loop {
            thread::sleep(TICK);
            TICKS.fetch_add(1, Ordering::Relaxed);
        }
    };
    let start = || thread::Builder::new().name("ticker".to_owned()).spawn(tick).map(drop);
    TICKER
        .get_or_init(|| start().map_err(|error| HostError(format!("cannot start a thread: {error}"))))
        .clone()
}

impl Machine {
    /// Gives the error that ends a reducer's candidate, if it has had its share of work.
    pub fn check_work(&self) -> Result<(), Limit> {
        let most = self.setting.most_work;
        if most < Duration::MAX && self.work.so_far() > most { Err(Limit::Work(most)) } else { Ok(()) }
    }

    /// Gives the error that ends the run, if it is over.
    #[inline]
    pub fn look_at_timer(&mut self) -> wasmtime::Result<()> {
        let tick = TICKS.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.timer.tick, tick) == tick { Ok(()) } else { self.look_at_clock() }
    }

    #[cold]
    fn look_at_clock(&mut self) -> wasmtime::Result<()> {
        let (now, limit, is_real) = (Instant::now(), self.setting.limits.timeout, self.clock.real.is_some());
        let gap = now - std::mem::replace(&mut self.timer.last, now);
        // A recorded run really sleeps.
        self.timer.spent += if is_real { gap } else { gap.min(LONGEST_GAP) };
        // What a recorded run has done so far is worth saving.
        if self.timer.spent >= limit || (is_real && interrupt::is_asked()) {
            Err(Limit::Timeout { limit, elapsed: self.clock.elapsed() }.into())
        } else if interrupt::has_halted() {
            Err(HostError::interrupted().into())
        } else {
            Ok(())
        }
    }
}
