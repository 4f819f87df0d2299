//! The threads and engines that run guests.

use super::Error;
use crate::wasm::{Cache, Engines, Limits};
use clap::{Args, value_parser};
use std::path::PathBuf;

/// Where ndwasm keeps what it can make again: compiled code, and worlds too long for a token.
pub fn cache_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("NDWASM_CACHE_DIR").filter(|directory| !directory.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(super::ci::bazel::scratch().or_else(dirs::cache_dir)?.join("ndwasm")))
}

fn cache_size() -> Result<u64, Error> {
    let Some(text) = std::env::var("NDWASM_CACHE_SIZE").ok().filter(|text| !text.is_empty()) else {
        return Ok(2 << 30);
    };
    super::values::size(&text)
        .map_err(|help| Error::usage(format!("`NDWASM_CACHE_SIZE={text}` is no size"), help))
}

#[derive(Args, Clone, Debug, Default)]
pub struct Jobs {
    /// How many worlds run at a time [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = None::<&str>)]
    jobs: Option<u16>,
}

impl Jobs {
    /// Does `work` on threads that can run guests.
    pub fn with_workers<T: Send>(
        &self,
        limits: &Limits,
        work: impl FnOnce(&Engines) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let jobs = self.jobs.map_or_else(cores, Into::into);
        let cache = Cache {
            directory: cache_directory().map(|directory| directory.join("code")),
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
