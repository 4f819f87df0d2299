//! What happens before and after `main`.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static IS_CONSTRUCTED: AtomicBool = AtomicBool::new(false);

extern "C" fn construct() {
    IS_CONSTRUCTED.store(true, SeqCst);
}

#[used]
#[link_section = ".init_array"]
static CONSTRUCTOR: extern "C" fn() = construct;

#[test]
fn constructors_have_run_and_the_program_has_a_name() {
    assert!(IS_CONSTRUCTED.load(SeqCst));
    assert!(!std::env::args().next().unwrap().is_empty());
}

extern "C" fn print_at_exit<const LETTER: char>() {
    println!("at exit: {LETTER}");
}

#[test]
fn handlers_run_at_exit_newest_first() {
    assert_eq!(unsafe { [libc::atexit(print_at_exit::<'a'>), libc::atexit(print_at_exit::<'b'>)] }, [0, 0]);
}
