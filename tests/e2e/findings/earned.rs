//! A verdict follows from what the runs did, and no test gets a passing verdict that was not shown.

use crate::cargo::packages::WASI;
use crate::driver::{
    assert_has, command, finish, items, json, json_in, ndwasm, paste, program, root, scratch, test, text,
    tool,
};
use crate::fixtures::{manifest, package};
use serde_json::Value;
use std::collections::BTreeMap;

const THREADS: &str = "--test -g --target wasm32-wasip1-threads -Clink-arg=--export=pthread_create";

pub fn verdicts(report: &Value) -> BTreeMap<String, String> {
    items(&report["tests"])
        .iter()
        .map(|it| (text(&it["name"]).to_owned(), text(&it["verdict"]).to_owned()))
        .collect()
}

#[track_caller]
fn assert_named_verdicts(report: &Value, count: usize) {
    assert_eq!(items(&report["tests"]).len(), count);
    for result in items(&report["tests"]) {
        assert!(text(&result["name"]).starts_with(text(&result["verdict"])), "{result}");
    }
}

#[test]
fn only_a_refusal_with_no_passing_world_is_unsupported() {
    for (subcommand, options) in [("check", THREADS.to_owned()), ("attribute", format!("{THREADS} -O"))] {
        assert_named_verdicts(&json(&[subcommand, &program("refusals", &options), "--runs=300"]), 13);
    }
}

#[test]
fn a_failure_after_a_refusal_replays_as_what_it_was_reported_as() {
    let report = json(&["check", &program("refusals", THREADS), "--runs=300"]);
    for name in ["flaky_where_only_the_baseline_is_refused", "flaky_where_only_another_world_is_refused"] {
        let cause = &test(&report, name)["causes"][0];
        assert_eq!(cause["refused"], "it starts a process");
        assert_eq!(paste(&root(""), text(&cause["replay"])).code, 1, "{name}");
    }
    assert_eq!(paste(&root(""), text(&test(&report, "unsupported_by_a_panic_of_stds")["replay"])).code, 4);
}

#[test]
fn no_default_world_has_what_no_real_machine_has() {
    for options in
        [THREADS.to_owned(), format!("{THREADS} -O"), format!("{THREADS} -O -Csymbol-mangling-version=v0")]
    {
        assert_named_verdicts(&json(&["check", &program("machines", &options), "--runs=100"]), 11);
    }
}

#[test]
fn an_access_past_the_end_of_memory_traps() {
    let source = "fn past() -> *mut u8 { std::hint::black_box(Box::new(1)); (std::arch::wasm32::memory_size(0) << 16) as _ }
        #[test] fn reads() { unsafe { past().read_volatile() }; }
        #[test] fn writes_zero() { unsafe { past().write_volatile(0) } }
        #[test] fn on_a_thread() { std::thread::spawn(|| unsafe { past().read_volatile() }).join().unwrap(); }";
    let directory = package(&[("Cargo.toml", &manifest("strays")), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--runs=50", WASI]);
    assert_eq!(Vec::from_iter(verdicts(&report).into_values()), ["fails"; 3]);
    items(&report["tests"]).iter().for_each(|result| assert_has(text(&result["reason"]), &["out of bounds"]));
}

const SHARING: &str = "static mut FLAG: u8 = 0;
    static BUSY: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    use std::sync::atomic::Ordering::SeqCst;
    #[test] fn sets() { unsafe { FLAG = 1 } }
    #[test] fn reads() { assert_eq!(unsafe { FLAG }, 0) }
    #[test] fn occupies() { BUSY.store(true, SeqCst) }
    #[test] fn waits() { while BUSY.load(SeqCst) { println!(\"busy\") } }
    #[test] fn pure() {}";

#[test]
fn another_test_counts_whatever_is_selected() {
    let directory = package(&[("Cargo.toml", &manifest("sharing")), ("src/lib.rs", SHARING)]);
    let check = |more: &[&str]| json_in(directory.path(), &[&["check", "--max-output=1k"], more].concat());
    let all = check(&[]);
    let waits = test(&all, "waits");
    assert_eq!((text(&waits["verdict"]), text(&waits["other_tests"][0])), ("limit", "occupies"));
    assert_eq!(test(&all, "reads")["verdict"], "flaky");
    for name in ["sets", "reads", "occupies", "waits", "pure"] {
        assert_eq!(items(&check(&["--filter", name])["tests"]), [test(&all, name).clone()]);
    }
    assert_eq!(verdicts(&check(&["--", "reads"])), [("reads".to_owned(), "flaky".to_owned())].into());
}

#[test]
fn deterministic_needs_all_worlds_of_addresses_and_order() {
    let verdict = |more: &[&str]| {
        let call = ["check", &program("outcomes", "--test -g"), "--filter=with_any_payload"];
        json(&[&call, more].concat())["tests"][0]["verdict"].take()
    };
    assert_eq!([verdict(&[]), verdict(&["--fix=clock"])], ["deterministic"; 2]);
    for less in ["--fix=layout", "--fix=order", "--vary=hash", "--runs=1", "--runs=3"] {
        assert_eq!(verdict(&[less]), "stable", "{less}");
    }
    assert_eq!(verdict(&["--budget", "0s"]), "stable");
}

#[test]
fn rust_1_97_gets_the_verdicts_of_the_installed_rust() {
    let (directory, ours) = (root("tests/guests/rust-1.97"), scratch("rust-installed.wasm"));
    tool(
        command("rustc")
            .current_dir(&directory)
            .args(THREADS.split(' '))
            .args(["--edition=2021", "lib.rs", "-o"])
            .arg(&ours),
    );
    let [ours, later] =
        [ours.to_str().unwrap(), "tests.wasm"].map(|it| verdicts(&json_in(&directory, &["check", it])));
    assert_eq!(later, ours);
    assert_eq!(["victim", "cpus", "returns_err"].map(|name| &*later[name]), ["flaky", "stable", "fails"]);
}

#[test]
fn a_main_that_returns_an_exit_code_is_recognised() {
    let module = scratch("exit_code_main.wasm").display().to_string();
    let mut rustc = command("rustc");
    rustc.env("RUSTC_BOOTSTRAP", "1").args(["--edition=2021", "--target=wasm32-wasip1", "-o", &module]);
    assert_eq!(finish(rustc.arg(root("tests/guests/programs/exit_code_main.rs"))).code, 0);
    let done = ndwasm(&["check", &module]);
    assert_has(
        &done.stdout,
        &["flaky: exit_code_main::suffers", "it runs after `spoils`", "1 flaky, 1 deterministic"],
    );
}

#[test]
fn threads_that_only_pile_up_are_no_limit_and_those_without_end_are_one() {
    let source = "use std::thread;
        static BUSY: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        fn short_lived(count: usize, stack: usize, work_between: u32) {
            let total = std::sync::Arc::new(std::sync::Mutex::new(0));
            for _ in 0..count {
                let total = total.clone();
                thread::Builder::new().stack_size(stack).spawn(move || *total.lock().unwrap() += 1).unwrap();
                for _ in 0..work_between { BUSY.fetch_add(1, std::sync::atomic::Ordering::SeqCst); }
            }
        }
        #[test] fn many() { short_lived(600, 1 << 16, 0) }
        #[test] fn large() { short_lived(200, 12 << 20, 60) }
        #[test] fn runaway() {
            while std::env::var_os(\"CI\").is_some() { thread::spawn(|| loop { thread::park() }); }
        }";
    let directory = package(&[("Cargo.toml", &manifest("crowds")), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--runs=200", "--vary=schedule,env"]);
    for (name, verdict) in [("many", "stable"), ("large", "stable"), ("runaway", "limit")] {
        assert_eq!(test(&report, name)["verdict"], verdict, "{}", test(&report, name));
    }
}
