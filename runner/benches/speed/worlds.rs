//! What one world costs.

use crate::measure::Figure::{Rate, Seconds};
use crate::measure::Target::{Ahead, Within};
use crate::measure::{
    PLAIN, Row, THREADS, command, compile, corpus, each_world, least, ndwasm, output, seconds,
};

/// Sound tests of the corpus that each make a choice, so that every world is really run.
const SMALL: [(&str, &str); 4] = [
    ("clock", "ticket_counts_down_from_purchase"),
    ("hash", "every_class_appears_once"),
    ("random", "serial_value_survives_encoding"),
    ("env", "price_pads_the_cents"),
];
const STRESS_COUNT: u64 = 200;
const WORLDS: u64 = 50_000;
const CHOOSING: &str = "#[no_mangle] pub extern \"C\" fn empty() {}
#[test] fn chooses() { assert_eq!(std::collections::HashSet::from([1, 2, 3]).len(), 3); }\n";
const COMPUTING: &str = "#[test] fn computes() {
    let rounds: u64 = std::env::var(\"ROUNDS\").unwrap().parse().unwrap();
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

fn choosing(tests: usize, jobs: &str) -> f64 {
    each_world(&["check", &binary(tests), "--filter=chooses", jobs], 10_000)
}

pub fn beside_stress() -> Vec<Row> {
    let targets = SMALL.map(|(file, _)| format!("--test={file}"));
    let mut nextest = command(
        "cargo",
        &["nextest", "run", "--status-level=none", "-j2", &format!("--stress-count={STRESS_COUNT}")],
    );
    nextest.args(&targets).args(SMALL.map(|(_, name)| name));
    let mut check = ndwasm(&["check", "--jobs=2", &format!("--runs={WORLDS}")]);
    check.args(&targets).args(SMALL.map(|(_, name)| format!("--filter={name}")));
    let [ours, theirs] = [(check, WORLDS), (nextest, STRESS_COUNT)].map(|(mut command, runs)| {
        Rate((runs * SMALL.len() as u64) as f64 / seconds(command.current_dir(corpus())))
    });
    let measure = "Worlds on small tests, two jobs, whole command".to_owned();
    vec![Row { measure, ours, peer: ("`cargo nextest run --stress-count`", theirs), target: Ahead(200.0) }]
}

pub fn beside_floor() -> Vec<Row> {
    let floor = Seconds(crate::floor::instantiation(&binary(3)).unwrap());
    let (measure, ours) = ("One world, one job".to_owned(), Seconds(choosing(3, "--jobs=1")));
    vec![Row { measure, ours, peer: ("Instantiating, and an empty call", floor), target: Within(4.0) }]
}

pub fn in_a_large_binary() -> Vec<Row> {
    let [ours, small] = [3_000, 3].map(|tests| Seconds(choosing(tests, "--jobs=1")));
    vec![Row {
        measure: "One world, with 3,000 tests in the binary".to_owned(),
        ours,
        peer: ("With 3", small),
        target: Within(1.2),
    }]
}

pub fn on_two_jobs() -> Vec<Row> {
    let [ours, one] = ["--jobs=2", "--jobs=1"].map(|jobs| Rate(1.0 / choosing(3, jobs)));
    vec![Row { measure: "Worlds on two jobs".to_owned(), ours, peer: ("One job", one), target: Ahead(1.8) }]
}

pub fn computing() -> Vec<Row> {
    let (wasm, native) = (
        compile("computing.wasm", COMPUTING, &["--test", THREADS]),
        compile("computing", COMPUTING, &["--test"]),
    );
    let [ours, theirs] =
        [ndwasm(&["check", &wasm, "--runs=1", "--env=ROUNDS"]), command(native, &[])].map(|mut command| {
            let [idle, busy] = ["0", "300000"].map(|rounds| seconds(command.env("ROUNDS", rounds)));
            Seconds(busy - idle)
        });
    vec![Row {
        measure: "One run of a CPU-bound debug test".to_owned(),
        ours,
        peer: ("Native", theirs),
        target: Within(1.4),
    }]
}

pub fn with_threads() -> Vec<Row> {
    const RERUNS: u32 = 300;
    let (wasm, native) =
        (compile("two.wasm", TWO_THREADS, &["--test", THREADS]), compile("two", TWO_THREADS, &["--test"]));
    let theirs =
        Rate(f64::from(RERUNS) / least(|| (0..RERUNS).for_each(|_| _ = output(&mut command(&native, &[])))));
    let ours = Rate(1.0 / each_world(&["check", &wasm, "--jobs=1"], 3_000));
    vec![Row {
        measure: "Runs of a test with two threads, one job".to_owned(),
        ours,
        peer: ("Native processes, one by one", theirs),
        target: Ahead(8.0),
    }]
}
