//! Tests that always deadlock, each on another kind of thing. The ignored ones are their child processes.

use std::fs::File;
use std::io::{self, Read};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread;

#[test]
#[ignore]
fn filter() {
    io::read_to_string(io::stdin()).unwrap();
}

#[test]
fn waits_for_a_child_that_waits_for_input() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child = command.args(["--ignored", "filter"]).stdin(Stdio::piped()).spawn().unwrap();
    let _input = child.stdin.take();
    child.wait().unwrap();
}

#[test]
fn fills_a_pipe_alone() {
    let (_reader, mut writer) = io::pipe().unwrap();
    io::copy(&mut io::repeat(0), &mut writer).unwrap();
}

#[test]
fn reads_from_a_server_that_reads() {
    let listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    let serve = move || listener.accept().unwrap().0.read(&mut [0]);
    thread::Builder::new().name("server".to_owned()).spawn(serve).unwrap();
    _ = TcpStream::connect("127.0.0.1:8080").unwrap().read(&mut [0]);
}

#[test]
fn locks_a_file_twice() {
    let [first, second] = [(); 2].map(|()| File::create("/tmp/ledger").unwrap());
    first.lock().unwrap();
    second.lock().unwrap();
}
