//! The options that say what one run is given, and what it may use.

use super::Error;
use super::files::read_bounded;
use super::values::{self, Typed, typed};
use crate::wasm::{Inputs, Limits, Mount};
use clap::Args;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const LARGEST_STDIN: u64 = 1 << 30;

/// What one run is given, and what it may use.
#[derive(Args, Clone, Debug, Default)]
pub struct RunArgs {
    /// Give the guest a variable, the same in every world. Without a value, pass yours on and mask it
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
    /// Give the guest only the declared variables and directories, as wasmtime does: no HOME, and no /tmp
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
}

fn or<T: Copy>(option: &Option<Typed<T>>, default: T) -> T {
    option.as_ref().map_or(default, |typed| typed.value)
}

impl RunArgs {
    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            timeout: or(&self.timeout, default.timeout),
            memory: or(&self.max_memory, default.memory),
            stack: or(&self.max_stack, default.stack),
            output: or(&self.max_output, default.output),
            disk: or(&self.max_disk, default.disk),
            files: self.max_files.unwrap_or(default.files),
            threads: self.max_threads.unwrap_or(default.threads),
            descriptors: self.max_fds.unwrap_or(default.descriptors),
        }
    }

    pub fn given_timeout(&self) -> Option<Duration> {
        self.timeout.as_ref().map(|typed| typed.value)
    }

    /// Of the mounts at one path, the last. A replay command repeats those of `ndwasm.toml`.
    fn mounts(&self) -> impl Iterator<Item = &Typed<Mount>> {
        let is_last = |(index, mount): &(usize, &Typed<Mount>)| {
            self.dir[index + 1..].iter().all(|it| it.value.guest != mount.value.guest)
        };
        self.dir.iter().enumerate().filter(is_last).map(|(_, mount)| mount)
    }

    /// The variables that are passed on by name. Their values are secrets.
    pub fn passed(&self) -> impl Iterator<Item = &(String, String)> {
        self.env.iter().filter(|typed| !typed.text.contains('=')).map(|typed| &typed.value)
    }

    pub fn inputs(&self, args: &[String]) -> Result<Inputs, Error> {
        let default = Inputs::default();
        Ok(Inputs {
            args: args.to_vec(),
            variables: self.env.iter().map(|typed| typed.value.clone()).collect(),
            secrets: self.passed().map(|(_, value)| value.clone()).collect(),
            runfiles: super::ci::bazel::runfiles(),
            mounts: self.mounts().map(|typed| typed.value.clone()).collect(),
            stdin: self.stdin.as_deref().map(read_stdin).transpose()?.unwrap_or_default(),
            now: or(&self.now, default.now),
            is_bare: self.bare,
            ..default
        })
    }

    /// These options as they were typed. `--env NAME` stays so, since its value may be a secret.
    pub fn words(&self) -> Vec<String> {
        fn text<T>(typed: &Typed<T>) -> String {
            typed.text.clone()
        }
        let single = [
            ("--stdin", self.stdin.as_ref().map(|path| path.display().to_string())),
            ("--now", self.now.as_ref().map(text)),
            ("--timeout", self.timeout.as_ref().map(text)),
            ("--max-memory", self.max_memory.as_ref().map(text)),
            ("--max-stack", self.max_stack.as_ref().map(text)),
            ("--max-output", self.max_output.as_ref().map(text)),
            ("--max-disk", self.max_disk.as_ref().map(text)),
            ("--max-files", self.max_files.map(|count| count.to_string())),
            ("--max-threads", self.max_threads.map(|count| count.to_string())),
            ("--max-fds", self.max_fds.map(|count| count.to_string())),
        ];
        let given = (self.env.iter().map(|it| ("--env", text(it))))
            .chain(self.mounts().map(|it| ("--dir", text(it))))
            .chain(single.into_iter().filter_map(|(flag, value)| Some((flag, value?))));
        given
            .flat_map(|(flag, value)| [flag.to_owned(), value])
            .chain(self.bare.then(|| "--bare".to_owned()))
            .collect()
    }
}

/// Each file is read once, since a pipe has its bytes only once.
fn read_stdin(path: &Path) -> Result<Arc<[u8]>, Error> {
    static READ: Mutex<BTreeMap<PathBuf, Arc<[u8]>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    if !read.contains_key(path) {
        read.insert(path.to_owned(), read_bounded(path, "--stdin", LARGEST_STDIN)?.into());
    }
    Ok(Arc::clone(&read[path]))
}
