//! The options that say what one run is given, and what it may use.

use crate::engine::session::config::settings::RunSettings;
use crate::engine::session::config::values::{self, Typed, typed};
use crate::wasm::Mount;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

/// What one run is given, and what it may use.
#[derive(Args, Clone, Debug, Default)]
pub struct RunArgs {
    /// Give the guest an environment variable, the same in every world. Without a value, pass yours on and mask it
    #[arg(long, value_name = "K[=V]", value_parser = typed(values::variable), help_heading = "Declared inputs")]
    env: Vec<Typed<(String, String)>>,
    /// Let the guest see a directory. Its changes stay in memory
    #[arg(long, value_name = "HOST[::GUEST]", value_parser = typed(values::mount), help_heading = "Declared inputs")]
    dir: Vec<Typed<Mount>>,
    /// The guest's standard input, or - for yours [default: empty]
    #[arg(long, value_name = "FILE", help_heading = "Declared inputs")]
    pub stdin: Option<PathBuf>,
    /// When the baseline starts. Other worlds are later [default: 2027-03-10T12:00:00.123456789Z]
    #[arg(long, value_name = "DATE", value_parser = typed(values::date), help_heading = "Declared inputs")]
    now: Option<Typed<u64>>,
    /// Give the guest only the declared environment variables and directories, as wasmtime does: no HOME, and no /tmp
    #[arg(long, help_heading = "Declared inputs")]
    bare: bool,
    /// Real time [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = typed(values::timeout), help_heading = "Limits for one run")]
    timeout: Option<Typed<Duration>>,
    /// The guest's memory [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_memory: Option<Typed<u64>>,
    /// The host's stack for the guest's calls [default: 8MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::stack_size), help_heading = "Limits for one run")]
    max_stack: Option<Typed<u64>>,
    /// Standard output and error together [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_output: Option<Typed<u64>>,
    /// The files that the guest writes [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_disk: Option<Typed<u64>>,
    /// Files, directories and links that the guest makes [default: 100000]
    #[arg(long, value_name = "N", help_heading = "Limits for one run")]
    max_files: Option<u64>,
    /// Open file descriptors [default: 4096]
    #[arg(long, value_name = "N", help_heading = "Limits for one run")]
    max_fds: Option<u64>,
    /// Threads at one time [default: 256]
    #[arg(long, value_name = "N", help_heading = "Limits for one run")]
    max_threads: Option<u64>,
    /// Processes at one time [default: 128]
    #[arg(long, value_name = "N", help_heading = "Limits for one run")]
    max_processes: Option<u64>,
    /// The memory of all processes together [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_total_memory: Option<Typed<u64>>,
    /// The bytes that wait in pipes and sockets [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_buffers: Option<Typed<u64>>,
    /// The bytes written to pipes and sockets [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(values::size), help_heading = "Limits for one run")]
    max_traffic: Option<Typed<u64>>,
    /// How long a child process may run, in virtual time [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = typed(values::timeout), help_heading = "Limits for one run")]
    max_child_time: Option<Typed<Duration>>,
}

impl RunArgs {
    pub fn settings(&self) -> RunSettings {
        let RunArgs {
            env,
            dir,
            stdin,
            now,
            bare,
            timeout,
            max_memory,
            max_stack,
            max_output,
            max_disk,
            max_files,
            max_fds,
            max_threads,
            max_processes,
            max_total_memory,
            max_buffers,
            max_traffic,
            max_child_time,
        } = self.clone();
        RunSettings {
            env,
            dir,
            stdin,
            now,
            bare,
            timeout,
            max_memory,
            max_stack,
            max_output,
            max_disk,
            max_files,
            max_fds,
            max_threads,
            max_processes,
            max_total_memory,
            max_buffers,
            max_traffic,
            max_child_time,
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct JobsArg {
    /// How many worlds run at a time [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = values::jobs, help_heading = None::<&str>)]
    pub jobs: Option<u16>,
}
