//! The real machine's answers, for a run that is recorded.
//!
//! Each becomes a deviation before the guest asks for it. So the run goes as any other does, and the
//! deviations that it consumed are its recording.

use crate::error::HostError;
use ndwasm_model::factors::{env, fs, hash, pid, random};
use ndwasm_model::{Answer, Deviation, World};
use std::collections::BTreeMap;

/// These name the host's working directory, which is not the guest's.
const HOSTS_OWN: [&str; 2] = ["PWD", "OLDPWD"];

/// What is known of this machine before a run: its environment variables, its entropy, the process id and the CPU count.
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
