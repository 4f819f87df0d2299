//! The measured share of trials that succeed, with its confidence interval.

/// How many of some independent trials held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// The trials that held.
    pub hits: u64,
    /// All trials.
    pub trials: u64,
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(trials: I) -> Share {
        let add = |sum: Share, hit| Share { hits: sum.hits + u64::from(hit), trials: sum.trials + 1 };
        trials.into_iter().fold(Share::default(), add)
    }
}

impl Share {
    /// Hits over trials, or zero without trials.
    pub fn estimate(self) -> f64 {
        self.hits as f64 / self.trials.max(1) as f64
    }

    /// Wilson's 95% interval, which stays sound near 0 and 1.
    pub fn interval(self) -> [f64; 2] {
        const Z: f64 = 1.959_964;
        let (hits, trials) = (self.hits as f64, self.trials as f64);
        let middle = (hits + Z * Z / 2.0) / (trials + Z * Z);
        let reach = Z * (hits * (1.0 - self.estimate()) + Z * Z / 4.0).sqrt() / (trials + Z * Z);
        [(middle - reach).max(0.0), (middle + reach).min(1.0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let rounded = |hits, trials| Share { hits, trials }.interval().map(|end| (end * 1e4).round());
        assert_eq!(rounded(50, 100), [4038.0, 5962.0]);
        assert_eq!(rounded(10, 10), [7225.0, 10000.0]);
        assert_eq!(rounded(0, 0), [0.0, 10000.0]);
    }
}
