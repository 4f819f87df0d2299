//! Ends a run that has had its real time.
//!
//! Each host call checks the timer, and `instrument/work_counter.rs` sees to it that a guest makes one often enough.

use ndwasm_kernel::{HostError, Kernel, Limit, Stop, interrupt};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// How closely a timeout is kept.
const TICK: Duration = Duration::from_millis(10);

/// A longer gap between two checks is taken to be one in which ndwasm itself was suspended, as by Ctrl-Z.
const LONGEST_GAP: Duration = Duration::from_secs(5);

/// Reading this costs far less than reading the clock, so a check does that only once a tick.
static TICKS: AtomicU64 = AtomicU64::new(0);

pub struct Timer {
    tick: u64,
    last_check: Instant,
    spent: Duration,
    /// What [`Timer::aside`] has taken.
    pub left_out: Duration,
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

impl Timer {
    pub fn start() -> Timer {
        Timer {
            tick: TICKS.load(Ordering::Relaxed),
            last_check: Instant::now(),
            spent: Duration::ZERO,
            left_out: Duration::ZERO,
        }
    }

    /// Does something of the host's own, such as compiling, whose time is not the run's.
    pub fn aside<T>(&mut self, act: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), act());
        let took = start.elapsed();
        (self.last_check, self.left_out) = (self.last_check + took, self.left_out + took);
        result
    }

    /// Gives what ends the run, if it is over.
    #[inline]
    pub fn check(&mut self, kernel: &Kernel) -> Result<(), Stop> {
        let tick = TICKS.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.tick, tick) == tick { Ok(()) } else { self.check_clock(kernel) }
    }

    #[cold]
    fn check_clock(&mut self, kernel: &Kernel) -> Result<(), Stop> {
        let (now, limit, is_real) = (Instant::now(), kernel.config.limits.timeout, kernel.clock.is_real());
        let gap = now - std::mem::replace(&mut self.last_check, now);
        // A recorded run really sleeps.
        self.spent += if is_real { gap } else { gap.min(LONGEST_GAP) };
        // A recorded run that is interrupted ends as if it had timed out, so that what it has done so far is saved.
        if self.spent >= limit || (is_real && interrupt::is_asked()) {
            Err(Limit::Timeout { limit, elapsed: kernel.clock.elapsed() }.into())
        } else if interrupt::has_halted() {
            Err(HostError::interrupted().into())
        } else {
            Ok(())
        }
    }
}
