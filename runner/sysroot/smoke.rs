//! Is compiled and linked as the last step of a sysroot's build, and never run. If a new Rust calls the test runner or the
//! libc in another way, that is then an error of the build, and not a wrong verdict.

use std::io::Write;

#[test]
fn uses_the_main_parts_of_std() -> std::io::Result<()> {
    let started = std::thread::spawn(std::time::Instant::now).join();
    let variables = std::collections::HashMap::<_, _>::from_iter(std::env::vars());
    let caught = std::panic::catch_unwind(|| std::hint::black_box(2_f64).powf(0.5));
    writeln!(std::fs::File::create("smoke")?, "{started:?} {variables:?} {caught:?}")
}

#[test]
#[ignore = "its descriptor has every field set"]
#[should_panic(expected = "meant")]
fn panics() {
    panic!("meant");
}
