//! The seven invariants of the model, each as a seeded property test on a real guest.
//!
//! The guest takes a script of letters, and prints one line for each, led by the factor that it reads.

use crate::engine::sample::check::check;
use crate::engine::sample::context::{Plan, TestContext};
use crate::engine::sample::subject::{Sandboxed, Subject};
use crate::engine::sample::verdict::Verdict;
use crate::testing::{compile, seeded};
use crate::wasm::{
    Cache, Compare, Engines, Guest, Inputs, Limits, Mount, Outcome, Ownership, Program, Recorders, Run,
    Sandbox, Test,
};
use ndwasm_model::{Factor, FactorSet, Sampler, SamplerInput, Scope, Trace, World};
use proptest::prelude::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

const READS: &str = "[cmshrevlitwapnj]{1,24}";
const WRITES: &str = "[WDRLMSTt]{1,24}";
const FILES: [&str; 4] = ["a.txt", "b.txt", "c.txt", "sub/d.txt"];

static ENGINES: LazyLock<Engines> = LazyLock::new(|| Engines::new(64, 1 << 19, Cache::NONE).unwrap());
static COMMAND: LazyLock<Arc<Program>> = LazyLock::new(|| load(&[]));
static TESTS: LazyLock<Arc<Program>> = LazyLock::new(|| load(&["--test"]));

fn load(options: &[&str]) -> Arc<Program> {
    let directory = TempDir::new().unwrap();
    let guest = Guest::load(&compile("scripted", options, directory.path()), &ENGINES, Ownership::default());
    Program::link(guest.unwrap(), "scripted").unwrap()
}

/// The same files, made in this order and last changed this long ago.
fn data<'a>(names: impl Iterator<Item = &'a &'static str>, age: u64) -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("sub")).unwrap();
    for name in names {
        let path = directory.path().join(name);
        fs::write(&path, name).unwrap();
        fs::File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    }
    directory
}

struct Scripted {
    sandbox: Sandbox,
    test: Test,
    data: TempDir,
}

impl Scripted {
    fn new(script: &str) -> Scripted {
        Scripted::over(script, data(FILES.iter(), 0))
    }

    fn over(script: &str, data: TempDir) -> Scripted {
        let mounts = vec![Mount { host: data.path().to_owned(), guest: "/data".to_owned() }];
        let inputs = Inputs { args: vec![script.to_owned()], mounts, ..Inputs::default() };
        Scripted {
            sandbox: Sandbox::new(&COMMAND, inputs, Limits::default()).unwrap(),
            test: Test::command(),
            data,
        }
    }

    fn subject(&self) -> Sandboxed<'_> {
        Sandboxed::new(self.sandbox.clone(), &self.test)
    }

    fn run(&self, world: &World) -> Run {
        self.subject().run(world.clone(), Recorders::default()).unwrap()
    }

    fn worlds(&self, factors: FactorSet, extreme: bool, seed: u64, count: u64) -> Vec<World> {
        let baseline = self.run(&World::BASELINE);
        let input =
            SamplerInput { scope: &Scope { extreme, ..Scope::default() }, profile: &baseline.profile };
        let sampler = Sampler::new("main", seed, factors, input);
        // The first worlds are aimed, and the far ones are drawn.
        (1..=count / 2).flat_map(|k| [k, 10_000 + k]).map(|k| sampler.world(k)).collect()
    }
}

fn snapshot(directory: &Path) -> BTreeMap<PathBuf, (Option<Vec<u8>>, SystemTime)> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let metadata = entry.metadata().unwrap();
        all.insert(entry.path(), (fs::read(entry.path()).ok(), metadata.modified().unwrap()));
        if metadata.is_dir() {
            all.extend(snapshot(&entry.path()));
        }
    }
    all
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn i1_a_run_owes_nothing_to_the_host_or_to_other_runs(script in READS, seed: u64, extreme: bool) {
        let here = Scripted::new(&script);
        let elsewhere = Scripted::over(&script, data(FILES.iter().rev(), 1_000_000));
        let worlds = here.worlds(FactorSet::all(), extreme, seed, 12);
        let digests = |on: &Scripted, worlds: Vec<&World>| {
            Vec::from_iter(worlds.into_iter().map(|world| on.run(world).digest()))
        };
        let (forwards, mut backwards) = std::thread::scope(|scope| {
            let other = scope.spawn(|| digests(&elsewhere, worlds.iter().rev().collect()));
            (digests(&here, worlds.iter().collect()), other.join().unwrap())
        });
        backwards.reverse();
        prop_assert_eq!(forwards, backwards);
    }

    #[test]
    fn i2_the_deviations_that_a_run_reports_give_that_run_again(script in READS, seed: u64, extreme: bool) {
        let guest = Scripted::new(&script);
        for world in guest.worlds(FactorSet::all(), extreme, seed, 12) {
            let run = guest.run(&world);
            let again = guest.subject().run(run.consumed.clone(), Recorders { trace: Trace::Everything, access_log: true, ..Recorders::default() }).unwrap();
            prop_assert_eq!((again.digest(), again.consumed), (run.digest(), run.consumed));
        }
    }

    #[test]
    fn i3_one_factor_changes_its_own_answers_and_no_others(script in READS, seed: u64) {
        let guest = Scripted::new(&format!("{script}chrelapj"));
        let baseline = String::from_utf8(guest.run(&World::BASELINE).stdout).unwrap();
        // A command has no other test, and on WASI no socket.
        for factor in Factor::ALL.iter().copied().filter(|factor| ![Factor::Order, Factor::Net].contains(factor)) {
            let mut changed = Vec::new();
            for world in guest.worlds(FactorSet::only(factor), false, seed, 8) {
                let output = String::from_utf8(guest.run(&world).stdout).unwrap();
                let differing = output.lines().zip(baseline.lines()).filter(|(a, b)| a != b);
                changed.extend(differing.map(|(line, _)| line.split(' ').next().unwrap().to_owned()));
            }
            // The guest itself allocates for the strings that these two hand it, and threads for themselves.
            changed.retain(|name| !(name == "layout" && matches!(factor, Factor::Env | Factor::Fs | Factor::Schedule)));
            // Time passes while a thread is held up.
            changed.retain(|name| !(name == "clock" && factor == Factor::Schedule));
            changed.dedup();
            prop_assert_eq!(changed, [factor.name()]);
        }
    }

    #[test]
    fn i4_the_lowest_disagreeing_world_is_reported_at_any_job_count(script in READS, seed: u64) {
        let guest = Scripted::new(&format!("{script}F"));
        let (factors, scope, budget) = (FactorSet::all(), Scope::default(), Duration::MAX);
        let plan = Plan { factors, scope, seed, runs: None, budget, compare: Compare::OUTCOME, may_stretch_budget: true, has_unsafe_code: true, allows_timings: false, lacks_other_tests: false, saved: Vec::new(), has_other_tests: false };
        let subject = guest.subject();
        let [alone, together] = [1, 5].map(|jobs| {
            let workers = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().unwrap();
            let finding = workers.install(|| check(&subject, &plan)).unwrap();
            assert_eq!(finding.verdict, Verdict::Flaky);
            (finding.runs, finding.causes[0].world.clone())
        });
        prop_assert_eq!(&alone, &together);
        let context = TestContext::begin(&subject, &plan).unwrap();
        let sampler = Sampler::new("main", seed, factors, context.input());
        let lowest = (1..).find(|k| context.disagreement(&guest.run(&sampler.world(*k))).is_some());
        prop_assert_eq!(lowest, Some(alone.0 - 1));
    }

    #[test]
    fn i5_what_holds_on_healthy_machines_holds_in_default_worlds(script in READS, seed: u64) {
        let guest = Scripted::new(&format!("{script}H"));
        let outcomes = |extreme| {
            let worlds = guest.worlds(FactorSet::all(), extreme, seed, 80);
            Vec::from_iter(worlds.iter().map(|it| guest.run(it).outcome).filter(|it| *it != Outcome::Pass))
        };
        prop_assert_eq!(outcomes(false), []);
        prop_assert_ne!(outcomes(true), []);
    }

    #[test]
    fn i6_what_the_harness_asks_is_not_the_tests_choice(script in READS, seed: u64) {
        let sandbox = Sandbox::new(&TESTS, Inputs::default(), Limits::default()).unwrap();
        let tests = sandbox.tests().unwrap();
        prop_assert_eq!(tests.len(), 3);
        let factors = FactorSet::all().without(FactorSet::only(Factor::Layout));
        for world in Scripted::new(&format!("{script}cmhvp")).worlds(factors, false, seed, 6) {
            for test in &tests {
                let run = Sandboxed::new(sandbox.clone(), test).run(world.clone(), Recorders::default()).unwrap();
                prop_assert_eq!(run.outcome, Outcome::Pass);
                prop_assert_eq!(run.profile.chosen(&Scope::default()), FactorSet::default());
                prop_assert_eq!(run.consumed, World::BASELINE);
            }
        }
    }

    #[test]
    fn i7_the_guest_never_changes_a_host_file(script in WRITES, seed: u64) {
        let guest = Scripted::new(&format!("W{script}"));
        let before = snapshot(guest.data.path());
        for world in guest.worlds(FactorSet::all(), false, seed, 4) {
            prop_assert!(!guest.run(&world).changes.is_empty());
        }
        prop_assert_eq!(snapshot(guest.data.path()), before);
    }
}
