//! What the Linux target's test runner must get right. A test's name begins with its verdict, and `steady`
//! is either of the two that pass.

use std::cell::Cell;
use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

#[test]
fn steady_has_a_thread_of_its_own() {
    assert_eq!(thread::current().name(), Some("steady_has_a_thread_of_its_own"));
}

thread_local!(static IS_USED: Cell<bool> = const { Cell::new(false) });
static USES: AtomicUsize = AtomicUsize::new(0);

fn use_the_thread_local() {
    USES.fetch_add(1, SeqCst);
    assert!(!IS_USED.replace(true));
}

#[test]
fn steady_gets_fresh_thread_locals() {
    use_the_thread_local();
}

#[test]
fn steady_gets_fresh_thread_locals_too() {
    use_the_thread_local();
}

#[test]
#[should_panic(expected = "on purpose")]
fn steady_panics_as_it_should_without_a_word() {
    panic::set_hook(Box::new(|_| {}));
    panic!("on purpose");
}

#[test]
#[should_panic(expected = "a scoped thread panicked")]
fn steady_passes_on_a_panic_as_it_should() {
    thread::scope(|scope| _ = scope.spawn(|| panic!("inside")));
}

#[test]
#[should_panic(expected = "7")]
fn fails_with_a_payload_that_is_no_text() {
    panic::panic_any(7);
}

#[test]
#[should_panic]
fn fails_to_panic() {
    assert!(panic::catch_unwind(|| panic!("caught")).is_err());
}

#[test]
fn fails_with_an_error() -> Result<(), String> {
    Err("no luck".to_owned())
}

#[test]
fn fails_in_a_joined_thread() {
    thread::spawn(|| panic!("in the worker")).join().unwrap(); // site: joined
}

#[test]
fn fails_after_resuming() {
    let worker = thread::spawn(|| panic!("first thrown here")); // site: resumed
    panic::resume_unwind(worker.join().unwrap_err());
}

#[test]
fn fails_with_its_own_panic_beside_a_harmless_one() {
    _ = thread::spawn(|| panic!("harmless")).join();
    panic::catch_unwind(|| panic!("the real one")).unwrap(); // site: own
}

/// Linux refuses this too, so the refusal is no limit that could excuse the failure.
#[test]
fn fails_after_asking_for_more_than_any_machine_has() {
    assert!(Vec::<u8>::new().try_reserve(usize::MAX >> 4).is_ok());
}

#[test]
fn steady_without_the_program_that_it_wants() {
    _ = std::process::Command::new("git").status();
}

/// With the most CPUs that a world has, this is more than `--max-threads`.
#[test]
fn steady_with_two_threads_for_each_cpu() {
    let count = 2 * thread::available_parallelism().unwrap().get();
    let all_there = std::sync::Barrier::new(count);
    thread::scope(|scope| (0..count).for_each(|_| _ = scope.spawn(|| all_there.wait())));
}

#[test]
fn unsupported_for_a_program_of_the_system() {
    assert!(std::path::Path::new("/usr/bin/git").exists());
}

#[test]
fn steady_with_the_home_of_root_closed_unless_it_is_the_tests() {
    let is_open = || ["/root", "/etc/../root/."].map(|path| std::fs::read_dir(path).is_ok());
    let is_home = std::env::var_os("HOME").is_some_and(|home| home == "/root");
    assert_eq!(is_open(), [is_home; 2]);
    assert_eq!(std::fs::write("/root/file", "").is_ok(), is_home);
}

#[test]
fn unsupported_for_an_exit_before_its_end() {
    std::process::exit(0);
}

#[test]
fn fails_by_a_signal() {
    unsafe extern "C" {
        safe fn raise(signal: i32) -> i32;
    }
    raise(15);
}

#[test]
fn unsupported_for_a_backtrace() {
    assert_eq!(
        std::backtrace::Backtrace::force_capture().status(),
        std::backtrace::BacktraceStatus::Captured
    );
}

#[test]
fn steady_with_exact_powers() {
    let [one, ten] = std::hint::black_box([1_f64, 10.0]);
    assert_eq!((one.exp(), std::f64::consts::E.ln() * one), (std::f64::consts::E, 1.0));
    for exponent in -22..=22 {
        assert_eq!(ten.powf(exponent.into()), format!("1e{exponent}").parse::<f64>().unwrap());
    }
}

#[test]
fn steady_drops_the_panic_of_a_thread() {
    _ = thread::spawn(|| panic!("nobody minds")).join();
}

#[test]
fn steady_with_the_time_of_creation() {
    std::fs::metadata("/tmp").unwrap().created().unwrap();
}

#[test]
fn unsupported_for_a_wrong_declaration() {
    extern "C" {
        fn getppid() -> i64;
    }
    assert!(unsafe { getppid() } as i32 > 0);
}

unsafe extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
    fn memcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8;
    fn read(fd: i32, to: *mut u8, count: usize) -> isize;
    fn memset(to: *mut u8, byte: i32, count: usize) -> *mut u8;
}

/// The address of a field behind a null pointer, which Rust's own checks let through.
fn near_null<T>() -> *mut T {
    std::hint::black_box(64 as *mut T)
}

#[test]
fn fails_to_read_through_null() {
    assert_eq!(unsafe { *near_null::<u8>() }, 0); // site: null
}

#[test]
fn fails_to_write_through_null() {
    unsafe { *near_null() = 1.5_f64 }
}

#[test]
fn fails_to_write_through_null_to_a_field_after_a_buffer() {
    #[repr(C)]
    struct Buffered {
        _buffer: [u8; 500_000],
        length: u32,
    }
    unsafe { (*near_null::<Buffered>()).length = 1 }
}

#[test]
fn fails_to_copy_through_null() {
    unsafe { memcpy([0; 99].as_mut_ptr(), near_null(), 99) };
}

#[test]
fn fails_to_fill_through_null() {
    unsafe { memset(near_null(), 1, 99) };
}

#[test]
fn fails_to_update_an_atomic_through_null() {
    unsafe { &*near_null::<std::sync::atomic::AtomicU64>() }
        .fetch_add(1, std::sync::atomic::Ordering::SeqCst);
}

/// Cut to 32 bits, this would be the address of a real variable.
#[test]
fn fails_to_read_through_a_wild_pointer() {
    let number = Box::new(7_u8);
    assert_eq!(unsafe { *(&raw const *number).wrapping_add(1 << 32) }, 7);
}

fn literal() -> *mut u8 {
    std::hint::black_box("a literal".as_ptr().cast_mut())
}

#[test]
fn fails_to_write_to_a_constant() {
    unsafe { *literal() = b'A' }
}

#[test]
fn fails_to_write_to_a_constant_that_it_has_read() {
    let letter = literal();
    unsafe { *letter ^= 1 }
}

#[test]
fn fails_to_read_through_null_in_the_next_turn_of_a_loop() {
    let mut pointer = literal();
    let mut sum = unsafe { u32::from(*pointer) };
    for _ in 0..std::hint::black_box(2) {
        sum += unsafe { u32::from(*pointer) };
        pointer = near_null();
    }
    std::hint::black_box(sum);
}

#[test]
fn fails_to_fill_a_constant() {
    unsafe { memset(literal(), 1, 9) };
}

#[test]
fn steady_is_refused_a_read_into_a_constant() {
    use std::os::fd::AsRawFd;
    let zeros = std::fs::File::open("/dev/zero").unwrap();
    assert_eq!(unsafe { read(zeros.as_raw_fd(), literal(), 9) }, -1);
}

#[test]
fn steady_copies_nothing_between_dangling_pointers() {
    let mut empty = Vec::<u64>::new();
    empty.extend_from_slice(std::hint::black_box(&Vec::new()));
    assert!(empty.is_empty());
}

/// The second block is joined to the first when it is freed.
#[test]
fn fails_to_free_twice() {
    unsafe {
        let [first, second, _] = [5_000; 3].map(|size| malloc(size));
        [first, second, second].into_iter().for_each(|block| free(block));
    }
}

#[test]
fn fails_to_free_twice_after_a_move() {
    unsafe {
        let [first, second, _] = [5_000; 3].map(|size| malloc(size));
        free(first);
        // In some layouts there is room for it to stay.
        if realloc(second, 50_000) == second {
            free(second);
        }
        free(second);
    }
}

/// The sandbox ends such a world, which is no failure of the test's.
#[test]
fn steady_with_a_function_that_is_missing_in_some_worlds() {
    unsafe extern "C" {
        fn getppid() -> i64;
    }
    if std::env::var_os("CI").is_some() {
        assert!(unsafe { getppid() } as i32 > 0);
    }
}
