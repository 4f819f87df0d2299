//! The real machine's answers, for a run that is recorded.
//!
//! Each becomes a deviation before the guest asks for it. So the run goes as any other does, and the
//! deviations that it consumed are its recording.

use crate::wasm::kernel::interrupt;
use crate::wasm::run::result::HostError;
use ndwasm_model::factors::{clock, env, fs, hash, pid, random};
use ndwasm_model::{Answer, Deviation, Moment, Oracle, World};
use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

/// After each this many pauses, a lag must be twice as long to be worth another. That keeps the
/// recording of a guest that reads the clock without end small.
const PAUSES_A_STEP: u64 = 1_024;
/// The guest's clock may run ahead of the real one by this much. A longer wait is cut into such pieces.
const SLACK: Duration = Duration::from_millis(1);
/// These name a directory that the guest is not in.
const HOSTS_OWN: [&str; 2] = ["PWD", "OLDPWD"];

/// What is known of this machine before a run: its variables and its entropy.
pub fn world() -> Result<World, HostError> {
    let lack = |error| HostError(format!("the system gives no random bytes: {error}"));
    let mut entropy = [0; 32];
    getrandom::fill(&mut entropy).map_err(lack)?;
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
    };
    let variables: BTreeMap<_, _> =
        std::env::vars_os().filter_map(text).filter(|(name, _)| !HOSTS_OWN.contains(&&**name)).collect();
    let answers: [Answer; 6] = [
        random::Answer::Real(entropy).into(),
        hash::Answer::Keys(getrandom::u32().map_err(lack)?).into(),
        hash::Answer::Shared(getrandom::u32().map_err(lack)?).into(),
        // The directories that the guest makes are in memory, and are listed as ext4 or APFS would.
        fs::Answer::Listing(fs::Order::Hashed(getrandom::u32().map_err(lack)?)).into(),
        pid::Answer(std::process::id()).into(),
        env::Answer::Cpus(std::thread::available_parallelism().map_or(1, |count| count.get() as u32)).into(),
    ];
    let variables = env::exactly(&variables).into_iter().map(Answer::from);
    Ok(answers.into_iter().chain(variables).map(Deviation::throughout).collect())
}

pub fn since_1970(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// Keeps a run's clock in step with the real one. Times are those that have elapsed in the run.
pub struct RealClock {
    /// When the guest first looked, what the wall clock said then, and what had elapsed.
    first: Option<(Instant, u64, u64)>,
    pauses: u64,
    timeout: Duration,
}

impl RealClock {
    pub fn new(timeout: Duration) -> RealClock {
        RealClock { first: None, pauses: 0, timeout }
    }

    fn first(&mut self, elapsed: u64) -> (Instant, u64, u64) {
        *self.first.get_or_insert_with(|| (Instant::now(), since_1970(SystemTime::now()), elapsed))
    }

    /// The guest's clock goes on from one time to another, and this waits for the real one to get there.
    pub fn wait(&mut self, from: u64, until: u64) {
        let (start, _, lead) = self.first(from);
        let due = Duration::from_nanos(until - lead).min(self.timeout);
        while start.elapsed() + SLACK < due && !interrupt::is_asked() {
            std::thread::sleep(due.saturating_sub(start.elapsed()).min(100 * SLACK));
        }
    }

    /// What the guest's clock lags by is a pause before its next read.
    pub fn pause(&mut self, oracle: &mut Oracle, elapsed: u64) {
        self.wait(elapsed, elapsed);
        let (start, _, lead) = self.first(elapsed);
        let lag = (start.elapsed().as_nanos() as u64).saturating_sub(elapsed - lead);
        if lag >> (self.pauses / PAUSES_A_STEP).min(u64::BITS as u64 - 1) >= clock::TICK && elapsed > lead {
            self.pauses += 1;
            oracle.learn(clock::Answer::Pause(lag));
        }
    }

    /// The test began at `origin`.
    pub fn date(&mut self, oracle: &mut Oracle, elapsed: u64, origin: u64) {
        let (_, wall, lead) = self.first(elapsed);
        oracle.learn(clock::Answer::Date(Moment::exactly(
            wall.saturating_add(elapsed - lead),
            elapsed - origin,
        )));
    }
}
