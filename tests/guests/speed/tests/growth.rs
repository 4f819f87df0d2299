//! Tests that do one thing `COUNT` times, for `cargo bench --bench speed` to see how the cost grows.

use std::collections::HashSet;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::{env, fs, thread};

fn turns() -> std::ops::Range<u32> {
    0..env::var("COUNT").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn opens_sockets() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for _ in turns() {
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        assert_eq!(listener.accept().unwrap().1, client.local_addr().unwrap());
    }
}

#[test]
fn starts_processes() {
    for _ in turns() {
        assert!(Command::new(env!("CARGO_BIN_EXE_speed")).output().unwrap().status.success());
    }
}

#[test]
fn spawns_threads() {
    for turn in turns() {
        assert_eq!(thread::spawn(move || turn).join().unwrap(), turn);
    }
}

#[test]
fn writes_files() {
    for turn in turns() {
        fs::write(env::temp_dir().join(format!("speed-{turn}")), "text").unwrap();
    }
}

#[test]
fn prints() {
    turns().for_each(|turn| println!("{turn}"));
}

/// Its output is flaky on purpose.
#[test]
fn prints_in_any_order() {
    HashSet::<u32>::from_iter(turns()).iter().for_each(|turn| println!("{turn}"));
}
