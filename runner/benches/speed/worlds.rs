//! What one world costs.

use crate::measure::Figure::{self, Rate, Seconds};
use crate::measure::Target::{Ahead, Within};
use crate::measure::{
    PLAIN, Row, THREADS, Timed, call, call_in, command, compile, corpus, ndwasm, output, seconds, with_worlds,
};
use std::process::Command;
use std::thread;

/// Sound tests of the corpus that each make a choice, so that every world is really run.
const SMALL: [(&str, &str); 4] = [
    ("clock", "ticket_counts_down_from_purchase"),
    ("hash", "every_class_appears_once"),
    ("random", "serial_value_survives_encoding"),
    ("env", "price_pads_the_cents"),
];
const STRESS_COUNT: u64 = 200;
const WORLDS: u64 = 50_000;
const MORE: u32 = 20_000;
const CHOOSING: &str = "#[no_mangle] pub extern \"C\" fn empty() {}
#[test] fn chooses() { assert_eq!(std::collections::HashSet::from([1, 2, 3]).len(), 3); }\n";
const COMPUTING: &str = "#[test] fn computes() {
    let rounds: u64 = std::env::var(\"MIN_ROUNDS\").unwrap().parse().unwrap();
    let mut numbers: Vec<u64> = (0..rounds).map(|n| n.wrapping_mul(0x9e3779b97f4a7c15) >> 20).collect();
    numbers.sort();
    let mut tally = std::collections::BTreeMap::new();
    for number in &numbers { *tally.entry(number % 1000).or_insert(0) += number.to_string().len(); }
    assert!(tally.len() <= 1000);
}";
const TWO_THREADS: &str = "#[test] fn adds() {
    let total = std::sync::Arc::new(std::sync::Mutex::new(0));
    let add = || { let total = total.clone(); std::thread::spawn(move || *total.lock().unwrap() += 1) };
    [add(), add()].into_iter().for_each(|thread| thread.join().unwrap());
    assert_eq!(*total.lock().unwrap(), 2);
}";

pub fn pure_tests(count: usize) -> String {
    String::from_iter(
        (0..count)
            .map(|n| format!("#[test] fn pure_{n}() {{ assert_eq!({n}.to_string().parse(), Ok({n})); }}\n")),
    )
}

/// A binary with this many tests, of which `chooses` makes a choice.
pub fn binary(tests: usize) -> String {
    let source = CHOOSING.to_owned() + &pure_tests(tests - 1);
    compile(&format!("tests-{tests}.wasm"), &source, &["--test", PLAIN, "-Clink-arg=--export=empty"])
}

fn choosing(tests: usize, jobs: &str) -> [Timed<'static>; 2] {
    with_worlds(&["check", &binary(tests), "--filter=chooses", jobs], MORE)
}

/// What one world costs in each of two pairs of calls.
fn each_world([a, b]: [Timed; 2], [c, d]: [Timed; 2]) -> [f64; 2] {
    let [a, b, c, d] = seconds([a, b, c, d]);
    [b - a, d - c].map(|time| time / f64::from(MORE))
}

/// `check` of the small tests, with these further options.
fn small_tests(options: &[&str]) -> Command {
    let mut check = ndwasm(&["check", "--jobs=2", &format!("--runs={WORLDS}")]);
    check.args(options).args(SMALL.map(|(file, _)| format!("--test={file}")));
    check.args(SMALL.map(|(_, name)| format!("--filter={name}")));
    check
}

fn rate(runs: u64, seconds: f64) -> Figure {
    Rate((runs * SMALL.len() as u64) as f64 / seconds)
}

pub fn beside_wasi() -> Vec<Row> {
    let both = [small_tests(&[]), small_tests(&[THREADS])].map(|command| call_in(&corpus(), command));
    let [ours, on_wasi] = seconds(both).map(|time| rate(WORLDS, time));
    let measure = "Worlds on small tests, on the Linux target".to_owned();
    vec![Row { measure, ours, peer: ("On WASI", on_wasi), target: Within(2.0) }]
}

pub fn beside_stress() -> Vec<Row> {
    let targets = SMALL.map(|(file, _)| format!("--test={file}"));
    let mut nextest = command(
        "cargo",
        &["nextest", "run", "--status-level=none", "-j2", &format!("--stress-count={STRESS_COUNT}")],
    );
    nextest.args(&targets).args(SMALL.map(|(_, name)| name));
    let [ours, theirs] = seconds([small_tests(&[]), nextest].map(|command| call_in(&corpus(), command)));
    let (ours, theirs) = (rate(WORLDS, ours), rate(STRESS_COUNT, theirs));
    let measure = "Worlds on small tests, two jobs, whole command".to_owned();
    vec![Row { measure, ours, peer: ("`cargo nextest run --stress-count`", theirs), target: Ahead(200.0) }]
}

pub fn beside_floor() -> Vec<Row> {
    let instances = [0, MORE].map(|times| crate::floor::instantiation(&binary(3), times).unwrap());
    let [ours, floor] = each_world(choosing(3, "--jobs=1"), instances).map(Seconds);
    let measure = "One world, one job".to_owned();
    vec![Row { measure, ours, peer: ("Instantiating, and an empty call", floor), target: Within(4.0) }]
}

pub fn in_a_large_binary() -> Vec<Row> {
    let [ours, small] = each_world(choosing(3_000, "--jobs=1"), choosing(3, "--jobs=1")).map(Seconds);
    vec![Row {
        measure: "One world, with 3,000 tests in the binary".to_owned(),
        ours,
        peer: ("With 3", small),
        target: Within(1.2),
    }]
}

/// Two processes share nothing but the machine, so they show how much its second core has to give.
pub fn on_two_jobs() -> Vec<Row> {
    let apart = [1, 1 + MORE / 2].map(|runs| {
        let args = ["check", &binary(3), "--filter=chooses", "--jobs=1", &format!("--runs={runs}")];
        let [mut one, mut other] = [(); 2].map(|()| ndwasm(&args));
        Box::new(move || thread::scope(|scope| _ = (scope.spawn(|| output(&mut one)), output(&mut other))))
            as Timed
    });
    let ([a, b], [c, d], [e, f]) = (choosing(3, "--jobs=2"), choosing(3, "--jobs=1"), apart);
    let [a, b, c, d, e, f] = seconds([a, b, c, d, e, f]);
    let [ours, one, apart] = [b - a, d - c, f - e].map(|time| Rate(f64::from(MORE) / time));
    let row = |peer, target| Row { measure: "Worlds on two jobs".to_owned(), ours, peer, target };
    vec![row(("One job", one), Ahead(1.8)), row(("Two processes, one job each", apart), Ahead(0.9))]
}

pub fn computing() -> Vec<Row> {
    let (wasm, native) = (
        compile("computing.wasm", COMPUTING, &["--test", THREADS]),
        compile("computing", COMPUTING, &["--test"]),
    );
    let check = || ndwasm(&["check", &wasm, "--runs=1", "--env=MIN_ROUNDS"]);
    let calls = [
        (check(), "0"),
        (check(), "200000"),
        (command(&native, &[]), "0"),
        (command(&native, &[]), "200000"),
    ];
    let [our_idle, ours, their_idle, theirs] = seconds(calls.map(|(mut command, rounds)| {
        command.env("MIN_ROUNDS", rounds);
        call(command)
    }));
    let [ours, theirs] = [ours - our_idle, theirs - their_idle].map(Seconds);
    vec![Row {
        measure: "One run of a CPU-bound debug test".to_owned(),
        ours,
        peer: ("Native", theirs),
        target: Within(1.4),
    }]
}

pub fn with_threads() -> Vec<Row> {
    const RUNS: u32 = 3_000;
    const RERUNS: u32 = 200;
    let (wasm, native) =
        (compile("two.wasm", TWO_THREADS, &["--test", THREADS]), compile("two", TWO_THREADS, &["--test"]));
    let [one, all] = with_worlds(&["check", &wasm, "--jobs=1"], RUNS);
    let reruns = Box::new(|| (0..RERUNS).for_each(|_| _ = output(&mut command(&native, &[]))));
    let [one, all, theirs] = seconds([one, all, reruns]);
    let [ours, theirs] = [f64::from(RUNS) / (all - one), f64::from(RERUNS) / theirs].map(Rate);
    vec![Row {
        measure: "Runs of a test with two threads, one job".to_owned(),
        ours,
        peer: ("Native processes, one by one", theirs),
        target: Ahead(8.0),
    }]
}
