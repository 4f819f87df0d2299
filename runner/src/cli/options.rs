//! The options that several verbs share.

use super::Error;
use super::ci::bazel;
use super::config::Config;
use super::values::{self, Typed, typed};
use crate::analysis::Plan;
use crate::reduce::Probability;
use crate::sandbox::{Compare, Entry, Inputs, Limits, Mount, Part, Test};
use crate::world::{Factor, FactorSet, Scope, units};
use clap::{Args, ValueEnum, value_parser};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const DEFAULT_BUDGET: Duration = Duration::from_secs(1);
const LARGEST_STDIN: u64 = 1 << 30;

/// What one run is given, and what it may use.
#[derive(Args, Clone, Debug, Default)]
pub struct Machine {
    /// Give the guest a variable, the same in every world. Without a value, pass yours on
    #[arg(long, value_name = "K[=V]", value_parser = typed(values::variable), help_heading = "Declared inputs")]
    env: Vec<Typed<(String, String)>>,
    /// Let the guest see a folder. Its changes stay in memory
    #[arg(long, value_name = "HOST[::GUEST]", value_parser = typed(values::mount), help_heading = "Declared inputs")]
    dir: Vec<Typed<Mount>>,
    /// The guest's standard input, or - for yours [default: empty]
    #[arg(long, value_name = "FILE", help_heading = "Declared inputs")]
    pub stdin: Option<PathBuf>,
    /// When the baseline starts. Other worlds are later [default: 2027-03-10T12:00:00.123456789Z]
    #[arg(long, value_name = "DATE", value_parser = typed(values::date), help_heading = "Declared inputs")]
    now: Option<Typed<u64>>,

    /// Give the guest only the declared variables and folders, as wasmtime does: no HOME, and no /tmp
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
    /// Files, folders and links that the guest makes [default: 100000]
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

impl Machine {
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

    pub fn inputs(&self, args: &[String]) -> Result<Inputs, Error> {
        let default = Inputs::default();
        Ok(Inputs {
            args: args.to_vec(),
            variables: self.env.iter().map(|typed| typed.value.clone()).collect(),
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

/// The bytes of the file that `option` names, or for `-` of our own standard input.
pub fn read_bounded(path: &Path, option: &str, largest: u64) -> Result<Vec<u8>, Error> {
    let too_large = || io::Error::other(format!("it is larger than {}", units::size(largest)));
    let read = || {
        let source: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ if path.metadata()?.len() > largest => return Err(too_large()),
            _ => Box::new(File::open(path)?),
        };
        let mut bytes = Vec::new();
        let len = source.take(largest + 1).read_to_end(&mut bytes)?;
        if len as u64 > largest { Err(too_large()) } else { Ok(bytes) }
    };
    read().map_err(|error| {
        Error::usage(
            format!("cannot read {} for `{option}`: {error}", path.display()),
            format!("name a file that can be read, of up to {}", units::size(largest)),
        )
    })
}

/// Which worlds there are.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct Worlds {
    /// Vary only these factors: clock, hash, random, env, fs, layout, pid, schedule, order
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    vary: Vec<Factor>,
    /// Vary all factors but these
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    fix: Vec<Factor>,
    /// Which worlds. Under `run`, pick one other than the baseline [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Also try what a healthy machine would not do
    #[arg(long)]
    extreme: bool,
    /// How long one run may be held up, all pauses together [default: 2s, or 1h with --extreme]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    max_pause: Option<Duration>,
}

impl Worlds {
    pub fn factors(&self) -> FactorSet {
        let varied =
            if self.vary.is_empty() { FactorSet::all() } else { self.vary.iter().copied().collect() };
        varied.without(self.fix.iter().copied().collect())
    }

    pub fn scope(&self, inputs: &Inputs, config: &Config) -> Scope {
        Scope {
            extreme: self.extreme,
            max_pause: self.max_pause,
            now: inputs.now,
            company: Vec::new(),
            variables: config.variables.clone(),
        }
    }
}

/// How many worlds to try, and what must agree between them.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Worlds")]
pub struct Sampling {
    /// Exactly this many worlds for each test that makes a choice [default: up to 5000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Without --runs: the time for one test's worlds, of which it gets 8 at least [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    budget: Option<Duration>,
    /// What must agree [default: steps]
    #[arg(long, value_name = "WHAT")]
    compare: Option<Comparing>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Comparing {
    /// Whether it passes
    Outcome,
    /// Also each observed value, both streams, and the files written under a mount
    Output,
    /// Each observed value and, for a command, its output
    Steps,
    /// The last value observed under each name and, for a command, the last lines and the files
    Final,
}

impl Sampling {
    pub fn of(runs: Option<u64>, compare: Option<Comparing>) -> Sampling {
        Sampling { runs, budget: None, compare }
    }

    pub fn says_what_to_compare(&self) -> bool {
        self.compare.is_some()
    }

    pub fn plan(&self, worlds: &Worlds, scope: Scope, test: &Test, in_package: bool) -> Plan {
        let of_command = |part| if test.entry == Entry::Command { part } else { Part::Nothing };
        let compare = match self.compare.unwrap_or(Comparing::Steps) {
            Comparing::Outcome => Compare::OUTCOME,
            Comparing::Output => Compare::EVERYTHING,
            Comparing::Steps => Compare { observed: Part::All, output: of_command(Part::All) },
            Comparing::Final => Compare { observed: Part::Last, output: of_command(Part::Last) },
        };
        Plan {
            factors: worlds.factors(),
            scope,
            seed: worlds.seed.or_else(bazel::seed).unwrap_or(0),
            runs: self.runs,
            budget: self.budget.unwrap_or(DEFAULT_BUDGET),
            compare,
            allows_timings: in_package && self.compare.is_none(),
            saved: Vec::new(),
        }
    }
}

/// How often a reduced case must show its bug.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Probability")]
pub struct Chance {
    /// Keep the bug in at least this share of fresh worlds, such as 0.5 or 50% [default: in any world]
    #[arg(long, value_name = "P", value_parser = values::probability)]
    probability: Option<Probability>,
    /// Test that share in batches of this many worlds, and not by a sequential test [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    samples: Option<u64>,
    /// How many such batches must each reach the share [default: 1]
    #[arg(long, value_name = "M", value_parser = value_parser!(u64).range(1..=1_000_000))]
    replications: Option<u64>,
}

impl Chance {
    pub fn probability(&self) -> Result<Option<Probability>, Error> {
        match (self.probability, self.samples, self.replications) {
            (probability, None, None) => Ok(probability),
            (Some(probability), samples, replications) => {
                Ok(Some(probability.in_batches(samples.unwrap_or(10), replications.unwrap_or(1))))
            }
            _ => Err(Error::usage(
                "`--samples` and `--replications` say how to test a probability, and none is given",
                "add `--probability P`",
            )),
        }
    }
}

/// Which tests.
#[derive(Args, Clone, Debug, Default)]
pub struct Filter {
    /// Select the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Select the tests whose name is the filter
    #[arg(long)]
    exact: bool,
}

impl Filter {
    /// Without `--filter`, Bazel may give one.
    pub fn or_bazels(self) -> Filter {
        if self.filter.is_empty() { Filter { filter: bazel::filters(), ..self } } else { self }
    }

    /// A filter may also be a name as reports print it, with its module.
    pub fn selects(&self, module: &str, test: &str) -> bool {
        let matches = |filter: &String| {
            let in_module = filter.strip_prefix(module).and_then(|rest| rest.strip_prefix("::"));
            if self.exact {
                test == filter || in_module == Some(test)
            } else {
                test.contains(filter) || in_module.is_some_and(|rest| test.starts_with(rest))
            }
        };
        self.filter.is_empty() || self.filter.iter().any(matches)
    }
}
