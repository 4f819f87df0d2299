//! A harness on libtest-mimic. A comment marks the line that a report must give.

use libtest_mimic::{Arguments, Completion, Trial};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{env, thread};

fn timed() {
    let start = Instant::now();
    assert!(start.elapsed() < Duration::from_millis(1)); // site: timed
}

fn races() {
    static COUNT: AtomicU8 = AtomicU8::new(0);
    let add = || COUNT.store(COUNT.load(SeqCst) + 1, SeqCst);
    let other = thread::spawn(add);
    add();
    other.join().unwrap();
    assert_eq!(COUNT.load(SeqCst), 2);
}

fn trial(name: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

fn main() {
    println!("mode: test");
    let mut args = Arguments::from_args();
    if env::var_os("WORKERS").is_some() {
        args.test_threads = Some(3);
    }
    let ci = env::var_os("CI"); // site: holds_a_variable
    let mut trials = vec![
        trial("passes", || println!("\nfailures:\n\n---- passes ----\nno\n\n\nfailures:")),
        trial("passes", || panic!("another kind")).with_kind("ui"), // site: panics
        trial("timed", timed),
        trial("races", races),
        trial("holds a variable", move || assert!(ci.is_none())),
        trial("ignored", || ()).with_ignored_flag(true),
        Trial::test("errs", || Err("two\nlines".into())),
        Trial::ignorable_test("skips", || Ok(Completion::ignored_with("not today"))),
    ];
    trials.extend(env::var("TOKEN").map(|token| trial(&format!("with {token}"), || ())));
    libtest_mimic::run(&args, trials).exit();
}
