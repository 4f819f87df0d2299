//! The `order` factor: tests that disturb each other, and tests that only seem to.

use crate::driver::{assert_has, items, json_in, json_with_defaults, paste, test, text};
use crate::fixtures::{manifest, package};
use serde_json::json;

const TESTS: &str = r#"
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{collections::HashSet, env, hint::black_box};

#[test] fn sets_a_variable() { env::set_var("MODE", "fast"); }
#[test] fn reads_a_variable() { assert!(env::var_os("MODE").is_none()); }

#[test] fn changes_directory() { env::set_current_dir("src").unwrap(); }
#[test] fn reads_a_relative_path() { std::fs::metadata("Cargo.toml").unwrap(); }

fn claim_a_directory() { std::fs::create_dir(env::temp_dir().join(format!("{:?}", std::thread::current().id()))).unwrap(); }
#[test] fn names_a_directory_by_its_thread() { claim_a_directory(); }
#[test] fn names_another_directory_by_its_thread() { claim_a_directory(); }
#[test] fn knows_its_name() { assert_eq!(std::thread::current().name(), Some("knows_its_name")); }
#[test] fn lists_variables() { assert!(env::vars().all(|(name, _)| name != "MODE")); }

static mut PLAIN: u8 = 0;
#[test] fn writes_a_plain_static() { unsafe { PLAIN = 1 } }
#[test] fn reads_a_plain_static() { assert_eq!(unsafe { PLAIN }, 0); }

static LEVEL: AtomicU32 = AtomicU32::new(0);
#[test] fn borrows_a_level() { LEVEL.fetch_add(1, SeqCst); LEVEL.fetch_sub(1, SeqCst); }
#[test] fn reads_a_level() { assert_eq!(LEVEL.load(SeqCst), 0); }

static USED: AtomicU32 = AtomicU32::new(0);
thread_local!(static DEPTH: std::cell::Cell<u8> = const { std::cell::Cell::new(0) });
#[test] fn leaks_and_hashes() {
    USED.fetch_add(1, SeqCst);
    DEPTH.set(1);
    black_box((HashSet::<u8>::new(), vec![0_u8; 40].leak()));
}
#[test] fn has_its_own_thread_locals() { USED.fetch_add(1, SeqCst); assert_eq!(DEPTH.replace(2), 0); }
#[test] fn depends_on_keys() { USED.fetch_add(1, SeqCst); assert_ne!(HashSet::from([1, 2]).iter().next(), Some(&1)); }
#[test] fn depends_on_an_address() {
    USED.fetch_add(1, SeqCst);
    assert_eq!(&raw const *black_box(Box::new(0_u64)) as usize & 0x30, 0);
}
"#;

#[test]
fn victims_are_found_with_their_polluters_and_luck_is_not_order() {
    let directory =
        package(&[("Cargo.toml", &manifest("pairs")), ("src/lib.rs", &format!("#![cfg(test)]{TESTS}"))]);
    let report = json_in(directory.path(), &["check", "--runs=200"]);
    let flaky = items(&report["tests"]).iter().filter(|test| test["verdict"] == "flaky");
    let cause = |test: &serde_json::Value| {
        let cause = &test["causes"][0];
        format!(
            "{} {} {}",
            text(&test["name"]),
            text(&cause["factors"][0]),
            cause["tests"][0].as_str().unwrap_or("-")
        )
    };
    let wanted = [
        "depends_on_an_address layout -",
        "depends_on_keys hash -",
        "lists_variables order sets_a_variable",
        "reads_a_level order borrows_a_level",
        "reads_a_plain_static order writes_a_plain_static",
        "reads_a_relative_path order changes_directory",
        "reads_a_variable order sets_a_variable",
    ];
    assert_eq!(Vec::from_iter(flaky.map(cause)), wanted);
    assert_eq!(
        test(&report, "reads_a_level")["causes"][0]["summary"],
        "it runs at the same time as `borrows_a_level`"
    );
    assert_eq!(test(&report, "knows_its_name")["verdict"], "deterministic");
    let alone = json_in(directory.path(), &["check", "--filter=reads_a_level"]);
    assert_eq!(test(&alone, "reads_a_level")["causes"][0]["tests"][0], "borrows_a_level");
    let only_order = json_in(directory.path(), &["check", "--vary=order", "--runs=50"]);
    assert_eq!(
        [
            &test(&only_order, "depends_on_keys")["causes"],
            &test(&only_order, "depends_on_an_address")["causes"]
        ],
        [&json!([]); 2]
    );
}

#[test]
fn many_tests_cost_a_bounded_number_of_runs_each() {
    let mut source =
        "#![cfg(test)] static MODE: std::sync::Mutex<u8> = std::sync::Mutex::new(0);\n".to_owned();
    source.extend(
        (0..400).map(|n| format!("#[test] fn looks_{n}() {{ println!(\"{{}}\", MODE.lock().unwrap()); }}\n")),
    );
    source += "#[test] fn z_pollutes() { *MODE.lock().unwrap() = 1; }\n#[test] fn victim() { assert_eq!(*MODE.lock().unwrap(), 0); }";
    let directory = package(&[("Cargo.toml", &manifest("many")), ("src/lib.rs", &source)]);
    let report = json_in(directory.path(), &["check"]);
    assert_eq!(test(&report, "victim")["causes"][0]["tests"], json!(["z_pollutes"]));
    assert!(items(&report["tests"]).iter().all(|test| test["runs"].as_u64().unwrap() < 120));
}

#[test]
fn a_slow_test_is_not_run_again_for_each_of_the_others() {
    let source = "use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
        static LEVEL: AtomicU64 = AtomicU64::new(0);
        #[test] fn slow() { LEVEL.store((0..3_000_000_u64).map(std::hint::black_box).sum(), SeqCst) }
        #[test] fn victim() { assert_eq!(LEVEL.load(SeqCst), 0) }";
    let package = package(&[("Cargo.toml", &manifest("slow")), ("src/lib.rs", source)]);
    let victim = |budget| {
        let options = ["check", "--filter", "victim", "--budget", budget];
        test(&json_with_defaults(package.path(), &options), "victim").clone()
    };
    assert_eq!(victim("1s")["verdict"], "flaky");
    let hurried = victim("1ms");
    assert_eq!((&hurried["verdict"], &hurried["cut_short"]), (&"stable".into(), &true.into()), "{hurried}");
}

const POLLUTERS: &str = r#"
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::{env, sync::Mutex};

static LOCK: Mutex<()> = Mutex::new(());
#[test] #[should_panic] fn poisons() { let _held = LOCK.lock(); panic!() }
#[test] fn locks() { drop(LOCK.lock().unwrap()) }

static COUNT: AtomicU32 = AtomicU32::new(0);
#[test] fn adds_first() { COUNT.fetch_add(1, SeqCst); }
#[test] fn counts() { assert!(COUNT.load(SeqCst) < 3) }
#[test] fn m_adds() { COUNT.fetch_add(1, SeqCst); }
#[test] fn z_adds() { COUNT.fetch_add(1, SeqCst); }

static POLLS: AtomicU32 = AtomicU32::new(0);
#[test] fn sets_late() { (0..5_000).for_each(|_| _ = POLLS.load(SeqCst)); env::set_var("LATE", "1") }
#[test] fn clears() { env::remove_var("LATE") }
#[test] fn reads_late() { assert!(env::var_os("LATE").is_none()) }

static mut PLAIN: [u64; 40] = [0; 40];
#[test] fn reads_plainly() { assert_eq!(unsafe { PLAIN[23] }, 0) }

static mut VERBOSE: bool = false;
#[test] fn is_verbose_briefly() { unsafe { VERBOSE = true; std::hint::black_box(VERBOSE); VERBOSE = false } }
#[test] fn is_quiet() { assert!(!unsafe { VERBOSE }) }

#[test] fn holds_the_port() { drop(std::net::TcpListener::bind("127.0.0.1:8080")) }
#[test] fn needs_the_port() { std::net::TcpListener::bind("127.0.0.1:8080").unwrap(); }

static PAUSED: AtomicBool = AtomicBool::new(false);
#[test] fn pauses() { PAUSED.store(true, SeqCst) }
#[test] fn waits() { while PAUSED.load(SeqCst) { std::thread::sleep(std::time::Duration::from_secs(1)) } }

static IS_SET_UP: AtomicBool = AtomicBool::new(false);
#[test] fn cannot_run_twice() { assert!(!IS_SET_UP.swap(true, SeqCst)) }
"#;

#[test]
fn a_panic_a_late_write_a_plain_static_and_several_tests_can_pollute() {
    let writers = (0..40).map(|n| format!("#[test] fn writes_{n}() {{ unsafe {{ PLAIN[{n}] = 1 }} }}\n"));
    let source = format!("#![cfg(test)]{POLLUTERS}{}", String::from_iter(writers));
    let directory = package(&[("Cargo.toml", &manifest("polluters")), ("src/lib.rs", &source)]);
    let report = json_with_defaults(directory.path(), &["check"]);
    let findings = items(&report["tests"])
        .iter()
        .filter(|it| !matches!(text(&it["verdict"]), "stable" | "deterministic"));
    let found = findings.map(|test| {
        let mut polluters = Vec::from_iter(items(&test["causes"][0]["tests"]).iter().map(text));
        polluters.sort_unstable();
        format!("{}: {}", text(&test["name"]), polluters.join(" "))
    });
    let wanted = [
        "counts: adds_first m_adds z_adds",
        "is_quiet: is_verbose_briefly",
        "locks: poisons",
        "needs_the_port: holds_the_port",
        "reads_late: sets_late",
        "reads_plainly: writes_23",
        "waits: pauses",
    ];
    assert_eq!(Vec::from_iter(found), wanted);
    let cause = |name| &test(&report, name)["causes"][0];
    assert_has(text(&cause("locks")["advice"]), &["poisons it"]);
    assert_has(text(&cause("needs_the_port")["advice"]), &["port 0"]);
    assert_eq!(cause("counts")["timeline"][0]["thread"], cause("counts")["tests"][2]);
    assert_eq!(paste(directory.path(), text(&test(&report, "counts")["causes"][0]["replay"])).code, 1);
}

#[test]
fn a_test_can_fail_only_while_several_others_are_under_way() {
    let source = "#![cfg(test)]
        use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
        static OPEN: AtomicU32 = AtomicU32::new(0);
        fn connect() { OPEN.fetch_add(1, SeqCst); OPEN.fetch_sub(1, SeqCst); }
        #[test] fn has_room() { assert!(OPEN.load(SeqCst) < 3) }";
    let others = String::from_iter((0..6).map(|n| format!("#[test] fn connects_{n}() {{ connect() }}\n")));
    let directory =
        package(&[("Cargo.toml", &manifest("crowd")), ("src/lib.rs", &format!("{source}{others}"))]);
    let report = json_with_defaults(directory.path(), &["check"]);
    let flaky = Vec::from_iter(items(&report["tests"]).iter().filter(|it| it["verdict"] == "flaky"));
    assert_eq!(flaky, [test(&report, "has_room")]);
    let cause = &flaky[0]["causes"][0];
    assert_eq!(items(&cause["tests"]).len(), 3, "{cause:#}");
    assert_has(text(&cause["summary"]), &["at the same time as `connects_"]);
    assert_eq!(paste(directory.path(), text(&cause["replay"])).code, 1);
}

#[test]
fn tests_that_share_nothing_are_not_tried_together() {
    let source = String::from_iter((0..5).map(|n| format!("#[test] fn pure_{n}() {{}}\n")));
    let directory = package(&[("Cargo.toml", &manifest("apart")), ("src/lib.rs", &source)]);
    let report = json_with_defaults(directory.path(), &["check", "--vary=order"]);
    assert_eq!(Vec::from_iter(items(&report["tests"]).iter().map(|test| &test["runs"])), [1; 5]);
}

#[test]
fn a_port_and_a_poisoned_lock_are_blamed_only_if_they_are_the_fault() {
    let source = r#"#![cfg(test)] use std::net::{TcpListener, TcpStream}; use std::sync::{Mutex, atomic::{AtomicU8, Ordering::SeqCst}};
        fn serve() {
            let listener = std::thread::spawn(|| TcpListener::bind("127.0.0.1:8080").unwrap()).join().unwrap();
            drop((TcpStream::connect("127.0.0.1:8080"), listener.accept()));
        }
        #[test] fn serves() { serve() }
        #[test] fn serves_too() { serve() }

        static TURNS: Mutex<u8> = Mutex::new(0);
        fn take_turn() { let mut turns = TURNS.lock().unwrap(); drop(TcpListener::bind("127.0.0.1:9090")); *turns += 1; assert_eq!(*turns, 1) }
        #[test] fn counts() { take_turn() }
        #[test] fn counts_too() { take_turn() }

        static DIVISOR: AtomicU8 = AtomicU8::new(1);
        #[test] fn zeroes() { DIVISOR.store(0, SeqCst) }
        #[test] fn divides() {
            let own = Mutex::new(4);
            _ = std::panic::catch_unwind(|| { let mut held = own.lock().unwrap(); *held /= DIVISOR.load(SeqCst) });
            assert_eq!(*own.lock().unwrap(), 4);
        }"#;
    let directory = package(&[("Cargo.toml", &manifest("mistakes")), ("src/lib.rs", source)]);
    let report = json_with_defaults(directory.path(), &["check"]);
    let cause = |name| &test(&report, name)["causes"][0];
    assert_eq!(cause("serves")["sites"][0]["line"], 3, "{:#}", cause("serves"));
    assert_has(text(&cause("serves")["advice"]), &["port 0"]);
    for name in ["counts", "divides"] {
        assert_has(text(&cause(name)["advice"]), &["set up what it needs"]);
    }
}
