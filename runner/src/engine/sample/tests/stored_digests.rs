//! Holds the runs of the corpus and of other guests, in fixed worlds, to the digests in `tests/stored/digests.tsv`.
//!
//! A token that a user stored must keep giving the same run, so a change of structure may change no digest. Each row
//! covers one test: the digest of every run, and the deviations that the run used. The worlds are the sampler's
//! first and some of its later ones. After a change that is meant to move them, run this test with `UPDATE=1`.

use crate::engine::order::pairing::{TestAccesses, pair_tests};
use crate::testing::assert_current;
use crate::wasm::{
    Cache, Engines, Entry, Guest, Inputs, Limits, Outcome, Ownership, Program, Recorders, Run, Sandbox,
    ShouldPanic, Test,
};
use ndwasm_model::{FactorSet, Sampler, SamplerInput, Scope, World};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

const THREADS: &str = "wasm32-wasip1-threads";
const CORPUS: [&str; 12] = [
    "clock", "env", "fs", "hash", "layout", "mixed", "order", "parallel", "pid", "pure", "random", "threads",
];
/// These add files, outcomes of every kind, and a target without threads.
const PROGRAMS: [(&str, &str); 5] = [
    ("blame", "wasm32-wasip1"),
    ("machines", THREADS),
    ("outcomes", "wasm32-wasip1"),
    ("races_threads", THREADS),
    ("refusals", THREADS),
];
/// Each run of these spins for seconds or fills a gigabyte.
const TOO_SLOW: [&str; 3] = [
    "limit_with_a_worker_that_allocates_without_end",
    "stable_since_a_finite_spin_meets_its_timeout",
    "steady_with_loops_that_look_like_spins_under_a_watchdog",
];
/// How many worlds a test gets of each kind: the first ones, later ones, and those of `--extreme`.
const WORLDS: u64 = 40;

fn load(source: &str, target: &str, engines: &Engines) -> Sandbox {
    let directory = tempfile::tempdir().unwrap();
    let module = directory.path().join("tests.wasm");
    let mut rustc = Command::new("rustc");
    // The path of a source file is in the module's data, so it must not depend on where the checkout is.
    rustc.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/guests"));
    rustc.env("CARGO_PKG_NAME", "flaky-corpus");
    rustc.args(["--edition=2021", "--test", "--target", target, source, "-o"]).arg(&module);
    assert!(rustc.status().unwrap().success());
    let program = Program::link(Guest::load(&module, engines, Ownership::default()).unwrap(), "tests");
    Sandbox::new(&program.unwrap(), Inputs::default(), Limits::default()).unwrap()
}

fn digest(sandbox: &Sandbox, test: &Test, baseline: &Run, scope: &Scope) -> String {
    let mut all = blake3::Hasher::new();
    all.update(baseline.digest().as_bytes());
    for (extreme, first) in [(false, 1), (false, 10_000), (true, 1)] {
        let input = SamplerInput { scope: &Scope { extreme, ..scope.clone() }, profile: &baseline.profile };
        let sampler = Sampler::new(&test.name, 0, FactorSet::all(), input);
        for k in first..first + WORLDS {
            let run = sandbox.run(test, sampler.world(k), Recorders::default()).unwrap();
            all.update(run.digest().as_bytes()).update(&postcard::to_stdvec(&run.consumed).unwrap());
        }
    }
    all.finalize().to_hex()[..16].to_owned()
}

fn rows(source: &str, target: &str, engines: &Engines) -> String {
    let sandbox = load(source, target, engines);
    let tests = Vec::from_iter(sandbox.tests().unwrap().into_iter().filter(|test| test.ignored.is_none()));
    let recorders = Recorders { access_set: true, ..Recorders::default() };
    let baselines = Vec::from_iter(
        tests.iter().map(|test| sandbox.run(test, World::BASELINE, recorders.clone()).unwrap()),
    );
    let alone = Vec::from_iter(tests.iter().zip(&baselines).map(|(test, run)| TestAccesses {
        name: test.name.clone(),
        can_be_one_of_many: false,
        access_set: run.access_set.clone(),
        returns: run.outcome == Outcome::Pass
            && matches!(test.entry, Entry::Direct { should_panic: ShouldPanic::No, .. }),
    }));
    let features = &sandbox.guest().features;
    let partners = pair_tests(&alone, features.threads, features.beside);
    let row = |((test, baseline), other_tests): ((&Test, &Run), _)| {
        let scope = Scope { other_tests, ..Scope::default() };
        format!("{source}\t{}\t{}\n", test.name, digest(&sandbox, test, baseline, &scope))
    };
    let is_quick = |((test, _), _): &((&Test, _), _)| !TOO_SLOW.contains(&&*test.name);
    tests.par_iter().zip(&baselines).zip(partners).filter(is_quick).map(row).collect()
}

#[test]
#[ignore = "the digests are those of guests that Rust 1.95.0 built; `.ci/run` runs it"]
fn runs_in_fixed_worlds_have_their_stored_digests() {
    let engines = Engines::new(2, Limits::default().stack as usize, Cache::NONE).unwrap();
    let workers = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(Limits::default().thread_stack());
    let corpus = CORPUS.map(|name| (format!("corpus/tests/{name}.rs"), THREADS));
    let programs = PROGRAMS.map(|(name, target)| (format!("programs/{name}.rs"), target));
    let all = workers.build().unwrap().install(|| {
        String::from_iter(
            corpus.iter().chain(&programs).map(|(source, target)| rows(source, target, &engines)),
        )
    });
    assert_current("tests/stored/digests.tsv", &all);
}
