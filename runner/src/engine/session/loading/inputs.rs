//! From settings to what one run is given, and what it may use.

use crate::engine::session::config::settings::RunSettings;
use crate::engine::session::config::values::Typed;
use crate::engine::session::error::Error;
use crate::engine::session::stored::files::read_bounded;
use crate::wasm::{Inputs, Limits, Mount};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Standard input is held in memory, so it gets no more than a guest's memory does by default.
const LARGEST_STDIN: u64 = 1 << 30;

fn or<T: Copy>(option: &Option<Typed<T>>, default: T) -> T {
    option.as_ref().map_or(default, |typed| typed.value)
}

impl RunSettings {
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
            processes: self.max_processes.unwrap_or(default.processes),
            total_memory: or(&self.max_total_memory, default.total_memory),
            buffers: or(&self.max_buffers, default.buffers),
            traffic: or(&self.max_traffic, default.traffic),
            child_time: or(&self.max_child_time, default.child_time),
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

    pub fn inputs(&self, args: &[String], runfiles: Option<PathBuf>) -> Result<Inputs, Error> {
        let default = Inputs::default();
        Ok(Inputs {
            args: args.to_vec(),
            variables: self.env.iter().map(|typed| typed.value.clone()).collect(),
            secrets: self.passed().map(|(_, value)| value.clone()).collect(),
            runfiles,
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
            ("--max-processes", self.max_processes.map(|count| count.to_string())),
            ("--max-total-memory", self.max_total_memory.as_ref().map(text)),
            ("--max-buffers", self.max_buffers.as_ref().map(text)),
            ("--max-traffic", self.max_traffic.as_ref().map(text)),
            ("--max-child-time", self.max_child_time.as_ref().map(text)),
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
