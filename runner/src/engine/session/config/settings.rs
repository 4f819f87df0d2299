//! Every setting, in groups. `ndwasm --help` and the book say what each means.

use super::de;
use super::layer::{Layer, settings};
use super::partition::Partition;
use super::values::Typed;
use crate::reduce::Probability;
use crate::wasm::Mount;
use ndwasm_model::{Factor, Triple};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

settings! {
    /// Which worlds there are.
    pub struct WorldSettings {
        vary: Vec<Factor> = "de::separated",
        fix: Vec<Factor> = "de::separated",
        seed: Option<u64> = "de::plain",
        extreme: bool = "de::switch",
        max_pause: Option<Duration> = "de::time",
    }
    together(vary, fix)
}

settings! {
    /// How many worlds to try, and what must agree between them.
    pub struct SamplingSettings {
        runs: Option<u64> = "de::positive",
        budget: Option<Duration> = "de::time",
        compare: Option<Comparing> = "de::plain",
    }
}

settings! {
    /// What one run is given, and what it may use.
    pub struct RunSettings {
        env: Vec<Typed<(String, String)>> = "de::env",
        dir: Vec<Typed<Mount>> = "de::mount",
        stdin: Option<PathBuf> = "de::plain",
        now: Option<Typed<u64>> = "de::date",
        bare: bool = "de::switch",
        timeout: Option<Typed<Duration>> = "de::timeout",
        max_memory: Option<Typed<u64>> = "de::size",
        max_stack: Option<Typed<u64>> = "de::stack_size",
        max_output: Option<Typed<u64>> = "de::size",
        max_disk: Option<Typed<u64>> = "de::size",
        max_files: Option<u64> = "de::plain",
        max_fds: Option<u64> = "de::plain",
        max_threads: Option<u64> = "de::plain",
        max_processes: Option<u64> = "de::plain",
        max_total_memory: Option<Typed<u64>> = "de::size",
        max_buffers: Option<Typed<u64>> = "de::size",
        max_traffic: Option<Typed<u64>> = "de::size",
        max_child_time: Option<Typed<Duration>> = "de::timeout",
    }
    appended(env, dir)
}

settings! {
    /// How often a reduced case must show its bug.
    pub struct ProbabilitySettings {
        probability: Option<Probability> = "de::probability",
        samples: Option<u64> = "de::batch",
        replications: Option<u64> = "de::batch",
    }
}

settings! {
    /// Which tests to select by name.
    pub struct FilterSettings {
        filter: Vec<String> = "de::plain",
        exact: bool = "de::switch",
    }
}

settings! {
    /// Which tests Cargo is to build, and how.
    pub struct CargoSettings {
        manifest_path: Option<PathBuf> = "de::plain",
        package: Vec<String> = "de::plain",
        workspace: bool = "de::switch",
        exclude: Vec<String> = "de::plain",
        lib: bool = "de::switch",
        bin: Vec<String> = "de::plain",
        bins: bool = "de::switch",
        example: Vec<String> = "de::plain",
        examples: bool = "de::switch",
        test: Vec<String> = "de::plain",
        tests: bool = "de::switch",
        bench: Vec<String> = "de::plain",
        benches: bool = "de::switch",
        all_targets: bool = "de::switch",
        doc: bool = "de::switch",
        features: Vec<String> = "de::plain",
        all_features: bool = "de::switch",
        no_default_features: bool = "de::switch",
        release: bool = "de::switch",
        profile: Option<String> = "de::plain",
        locked: bool = "de::switch",
        offline: bool = "de::switch",
        frozen: bool = "de::switch",
        target: Option<Triple> = "de::plain",
        unwind: bool = "de::switch",
        in_package: Option<PathBuf> = "de::plain",
    }
    together(workspace, package, exclude)
    together(release, profile)
}

settings! {
    /// Where the worlds of past flakes are kept, and whether to add to them.
    pub struct RegressionSettings {
        save: bool = "de::switch",
        regressions: Option<PathBuf> = "de::plain",
    }
}

settings! {
    /// The step sequences that `explore` generates.
    pub struct SequenceSettings {
        sequences: Option<u64> = "de::positive",
        steps: Option<u32> = "de::steps",
        skip: Vec<String> = "de::separated",
        pool: Vec<String> = "de::plain",
        no_swarm: bool = "de::switch",
        no_retry: bool = "de::switch",
    }
}

settings! {
    /// Where a report of tests goes, and what makes it fail the call.
    pub struct ReportSettings {
        format: Vec<Format> = "de::separated",
        output: Vec<PathBuf> = "de::plain",
        baseline: Option<PathBuf> = "de::plain",
        min_checked: Option<f64> = "de::percent",
    }
}

settings! {
    /// How much is printed, and whether in colour.
    pub struct TerminalSettings {
        quiet: bool = "de::switch",
        verbose: bool = "de::switch",
        color: Option<Color> = "de::plain",
    }
    together(quiet, verbose)
}

settings! {
    /// The settings that stand alone. Each applies to the subcommands that have an option of its name.
    pub struct CommandSettings {
        /// The guest's arguments, which follow `--` on the command line.
        args: Vec<String> = "de::plain",
        jobs: Option<u16> = "de::jobs",
        partition: Option<Partition> = "de::plain",
        from: Option<String> = "de::plain",
        fresh: bool = "de::switch",
        confirm_native: bool = "de::switch",
        since: Option<String> = "de::plain",
        coverage: bool = "de::switch",
        trace: bool = "de::switch",
        strace: bool = "de::switch",
        verify: bool = "de::switch",
        digests: bool = "de::switch",
        write_tests: Option<PathBuf> = "de::plain",
        write_suite: Option<PathBuf> = "de::plain",
        deterministic: Vec<String> = "de::plain",
        /// Format 1 allows this key, although `reduce` always needs its input on the command line.
        input: Option<PathBuf> = "de::plain",
    }
}

/// The settings that may differ from test to test.
#[derive(Clone, Debug, Default)]
pub struct TestSettings {
    pub worlds: WorldSettings,
    pub sampling: SamplingSettings,
    pub run: RunSettings,
}

impl TestSettings {
    /// As [`Layer::apply`].
    pub fn apply(&mut self, upper: &TestSettings, named: &[String]) {
        self.worlds.apply(&upper.worlds, named);
        self.sampling.apply(&upper.sampling, named);
        self.run.apply(&upper.run, named);
    }
}

/// Defines an enum whose values are given by name.
macro_rules! choices {
    ($(#[$about:meta])* $name:ident: $($variant:ident = $text:literal),+) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant),+
        }

        impl $name {
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(format!("choose from {}", Self::NAMES.join(", "))),
                }
            }
        }
    };
}

choices! {
    /// What must agree between two worlds.
    Comparing: Outcome = "outcome", Output = "output", Steps = "steps", Final = "final"
}

choices! {
    /// The format of a report.
    Format: Human = "human", Json = "json", Junit = "junit", Sarif = "sarif", Html = "html"
}

choices! {
    /// When to use colours.
    Color: Auto = "auto", Always = "always", Never = "never"
}
