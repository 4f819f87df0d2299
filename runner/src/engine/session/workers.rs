//! The threads and engines that run guests.

use super::config::values;
use super::context::Session;
use super::error::Error;
use crate::wasm::{Cache, Engines};

/// Room for the compiled tests of several workspaces.
const DEFAULT_CACHE_SIZE: u64 = 2 << 30;

fn cache_size() -> Result<u64, Error> {
    let Some(text) = std::env::var("NDWASM_CACHE_SIZE").ok().filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_CACHE_SIZE);
    };
    values::size(&text).map_err(|help| Error::usage(format!("`NDWASM_CACHE_SIZE={text}` is no size"), help))
}

impl Session<'_> {
    /// Does `work` on threads that can run guests.
    pub fn with_workers<T: Send>(
        &self,

        work: impl FnOnce(&Engines) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let limits = self.settings().run.limits();
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let jobs = self.jobs.map_or_else(cores, Into::into);
        let cache = Cache {
            directory: self.cache_directory.as_ref().map(|directory| directory.join("code")),
            largest: cache_size()?,
        };
        let workers =
            rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(limits.thread_stack()).build();
        let workers = workers.map_err(|error| {
            Error::usage(format!("cannot start {jobs} workers: {error}"), "lower `--jobs` or `--max-stack`")
        })?;
        let engines = Engines::new(jobs, limits.stack as usize, cache)?;
        workers.install(|| work(&engines))
    }
}
