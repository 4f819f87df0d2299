//! Flaky tests with an innocent read near the guilty one, and sound tests that look flaky.
//!
//! A `blame:` comment marks each line that a site must name, with its factor.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs, process, thread};
#[cfg_attr(target_os = "wasi", link(wasm_import_module = "wasi_snapshot_preview1"))]
extern "C" {
    #[cfg_attr(target_os = "linux", link_name = "getentropy")]
    fn random_get(bytes: *mut u8, len: usize) -> i32;
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_secs()
}

#[test]
fn flaky_by_the_read_that_matters() {
    black_box(SystemTime::now());
    let now = SystemTime::now(); // blame: clock
    black_box(SystemTime::now());
    assert!(seconds(now) < 2_000_000_000);
}

#[test]
fn flaky_at_midnight_among_many_reads() {
    (0..30).for_each(|_| _ = black_box(SystemTime::now()));
    let first = seconds(SystemTime::now()) / 86_400;
    let second = seconds(SystemTime::now()) / 86_400; // blame: clock
    (0..30).for_each(|_| _ = black_box(SystemTime::now()));
    assert_eq!(first, second);
}

#[test]
fn flaky_on_sundays() {
    assert_ne!(seconds(SystemTime::now()) / 86_400 % 7, 3); // blame: clock
}

#[test]
fn flaky_with_an_upper_bound_on_a_sleep() {
    let start = Instant::now();
    thread::sleep(Duration::from_millis(50));
    black_box(Instant::now());
    let took = start.elapsed(); // blame: clock
    black_box(Instant::now());
    assert!(took < Duration::from_millis(300));
}

#[test]
fn flaky_by_the_time_of_a_new_file() {
    fs::write("/tmp/old", "").unwrap();
    fs::write("/tmp/new", "").unwrap();
    let old = fs::metadata("/tmp/old").unwrap().modified().unwrap();
    let new = fs::metadata("/tmp/new").unwrap().modified().unwrap(); // blame: clock
    assert!(old < new);
}

#[test]
fn flaky_by_one_map_among_hundreds() {
    let others: Vec<HashSet<u8>> = (0..300).map(|_| (0..3).collect()).collect();
    let guilty: HashSet<u8> = (0..3).collect(); // blame: hash
    let later: Vec<HashSet<u8>> = (0..300).map(|_| (0..3).collect()).collect();
    assert_eq!(others, later);
    assert_ne!(guilty.iter().next(), Some(&1));
}

#[test]
fn flaky_by_the_second_read_of_a_variable() {
    black_box(env::var_os("CI"));
    let on_ci = env::var_os("CI").is_some(); // blame: env
    black_box(env::var_os("CI"));
    assert!(!on_ci);
}

#[test]
fn flaky_by_a_listed_variable() {
    assert!(!env::vars().any(|(name, _)| name == "NO_COLOR")); // blame: env
}

#[test]
fn flaky_by_a_choice_that_the_baseline_never_makes() {
    let on_ci = env::var_os("CI").is_some(); // blame: env
    if on_ci {
        let mut byte = 0_u8;
        // SAFETY: the pointer is to one byte.
        unsafe { random_get(&mut byte, 1) }; // blame: random
        let mut other = 0_u8;
        // SAFETY: as above.
        unsafe { random_get(&mut other, 1) };
        assert_ne!(byte, 0x41);
    }
}

#[test]
fn flaky_by_the_temporary_folder() {
    assert!(env::temp_dir().starts_with("/tmp")); // blame: env
}

#[test]
fn flaky_by_the_id_and_not_by_its_first_read() {
    black_box(process::id());
    assert_ne!(process::id() % 50, 7); // blame: pid
}

#[test]
fn flaky_by_the_order_of_two_blocks_of_different_sizes() {
    let small = black_box(Box::new([0_u8; 24])); // blame: layout
    let large = black_box(Box::new([0_u8; 400]));
    assert!(small.as_ptr() < large.as_ptr());
}

#[test]
fn steady_with_sleeps_that_are_never_too_short() {
    for millis in [1, 3, 17] {
        let (start, wall) = (Instant::now(), SystemTime::now());
        thread::sleep(Duration::from_millis(millis));
        assert!(start.elapsed().min(wall.elapsed().unwrap()) >= Duration::from_millis(millis));
    }
}

#[test]
fn steady_with_many_short_sleeps_and_a_generous_bound() {
    let start = Instant::now();
    (0..1_000).for_each(|_| thread::sleep(Duration::from_millis(1)));
    assert!(start.elapsed() < Duration::from_millis(3_100));
}

#[test]
fn steady_with_a_map_in_a_thread_local() {
    thread_local!(static SEEN: RefCell<HashMap<u8, u8>> = RefCell::new(HashMap::new()));
    SEEN.with_borrow_mut(|seen| seen.insert(1, 2));
    assert_eq!(SEEN.with_borrow(HashMap::len), 1);
}

#[test]
fn steady_with_a_clone_that_keeps_its_order() {
    let set: HashSet<u8> = (0..20).collect();
    assert!(set.iter().eq(set.clone().iter()));
}

#[test]
fn steady_with_blocks_that_grow_and_keep_their_bytes() {
    let mut text = String::new();
    (0..2_000).for_each(|number| text += &number.to_string());
    assert!(text.starts_with("012") && text.ends_with("19981999"));
    assert!(black_box(vec![0_u8; 5_000]).iter().all(|byte| *byte == 0));
}

#[test]
fn steady_since_real_work_shows_on_any_clock() {
    let start = Instant::now();
    (0..1_000_000).for_each(|turn| _ = black_box(turn));
    assert!(start.elapsed() > Duration::ZERO);
}

#[test]
fn steady_with_the_files_that_every_unix_has() {
    use std::io::Read;
    fs::write("/dev/null", "dropped").unwrap();
    assert_eq!(fs::read("/dev/null").unwrap(), b"");
    let mut bytes = [0; 16];
    fs::File::open("/dev/urandom").unwrap().read_exact(&mut bytes).unwrap();
    assert_ne!(bytes, [0; 16]);
    assert!(env::var_os("SHELL").is_none_or(|shell| fs::exists(shell).unwrap()));
}
