//! Whether the user has asked ndwasm to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

/// How long the runs go on, so that a disagreement that was just seen can still be explained.
const GRACE: Duration = Duration::from_secs(1);

/// For a signal's handler to set.
pub static ASKED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether no more tests and worlds are to be tried.
pub fn is_asked() -> bool {
    ASKED.load(Ordering::Relaxed)
}

/// Whether even the runs that are under way are to stop.
pub fn has_halted() -> bool {
    static NOTICED: OnceLock<Instant> = OnceLock::new();
    is_asked() && NOTICED.get_or_init(Instant::now).elapsed() > GRACE
}
