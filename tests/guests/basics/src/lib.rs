//! One steady test of each part of std that rests on ndwasm's libc or test runner. CI runs them on the next Rust.

#![cfg(test)]

use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{collections::HashMap, env, fs, io, panic, thread};

#[test]
fn files_are_written_and_listed() -> io::Result<()> {
    let directory = env::temp_dir().join("listed");
    fs::create_dir(&directory)?;
    fs::write(directory.join("file"), "text")?;
    assert_eq!(fs::read_to_string(directory.join("file"))?, "text");
    assert_eq!(fs::read_dir(&directory)?.count(), 1);
    assert_eq!(fs::read(directory.join("other")).unwrap_err().kind(), io::ErrorKind::NotFound);
    Ok(())
}

#[test]
fn threads_share_a_lock_and_a_channel() {
    let (sum, (sender, receiver)) = (Mutex::new(0), mpsc::channel());
    thread::scope(|scope| {
        scope.spawn(|| (1..=3).try_for_each(|number| sender.send(number)));
        scope.spawn(|| *sum.lock().unwrap() += 10);
        *sum.lock().unwrap() += receiver.iter().take(3).sum::<u8>();
    });
    assert_eq!(sum.into_inner().unwrap(), 16);
}

#[test]
fn a_panic_is_caught() {
    assert!(panic::catch_unwind(|| panic!("meant")).is_err());
    assert!(thread::spawn(|| panic!("meant")).join().is_err());
}

#[test]
#[should_panic(expected = "meant")]
fn a_panic_is_expected() {
    panic!("meant");
}

#[test]
fn a_sleep_takes_time() {
    let start = Instant::now();
    thread::sleep(Duration::from_secs(60));
    assert!(start.elapsed() >= Duration::from_secs(60));
}

#[test]
fn a_map_holds_cargos_variables() {
    assert_eq!(HashMap::<_, _>::from_iter(env::vars())["CARGO_PKG_NAME"], "basics");
}

#[test]
fn floats_have_their_functions() {
    assert_eq!(std::hint::black_box(2_f64).powf(10.0), 1024.0);
}
