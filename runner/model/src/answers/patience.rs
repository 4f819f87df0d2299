//! How long a test may go on before it is taken to hang.

use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A hang has to go on this many times as long as a run that ends.
const MARGIN: u32 = 20;

/// It is a part of the world, so a token says by itself where its run is ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Patience {
    /// Counted work.
    pub work: Duration,
    /// Time on the test's clock.
    pub time: Duration,
}

impl Patience {
    /// That much work takes about a second.
    pub const LEAST: Patience = Patience { work: Duration::from_millis(250), time: Duration::from_secs(300) };

    /// For a test that has ended after so much work and time.
    pub fn after(work: Duration, time: Duration) -> Patience {
        Patience::LEAST.max(Patience { work: work.saturating_mul(MARGIN), time: time.saturating_mul(MARGIN) })
    }

    /// An eighth of the work and the time, which is still more than twice that of a run that ends.
    pub fn hasty(self) -> Patience {
        Patience { work: self.work / 8, time: self.time / 8 }
    }

    pub(crate) fn max(self, other: Patience) -> Patience {
        Patience { work: self.work.max(other.work), time: self.time.max(other.time) }
    }
}
