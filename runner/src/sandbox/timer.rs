//! Ends a run that has had its real time.

use super::seat::Seat;
use super::{HostError, interrupt};
use std::time::{Duration, Instant};
use wasmtime::{Store, Trap, UpdateDeadline};

/// A longer gap between two looks is taken to be one in which ndwasm itself was suspended.
const LONGEST_GAP: Duration = Duration::from_secs(5);

pub struct Timer {
    last: Instant,
    spent: Duration,
}

impl Timer {
    pub fn start() -> Timer {
        Timer { last: Instant::now(), spent: Duration::ZERO }
    }
}

/// Has the guest's code look at the timer on each of the engine's epochs.
pub fn watch(store: &mut Store<Seat>) {
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|mut store| {
        let (machine, now) = (&mut **store.data_mut(), Instant::now());
        let gap = now - std::mem::replace(&mut machine.timer.last, now);
        // A recorded run really sleeps.
        machine.timer.spent += if machine.clock.real.is_some() { gap } else { gap.min(LONGEST_GAP) };
        // What a recorded run has done so far is worth saving.
        if machine.clock.real.is_some() && interrupt::is_asked() {
            Err(Trap::Interrupt.into())
        } else if interrupt::has_halted() {
            Err(HostError::interrupted().into())
        } else if machine.timer.spent >= machine.setting.limits.timeout {
            Err(Trap::Interrupt.into())
        } else {
            Ok(UpdateDeadline::Continue(1))
        }
    });
}
