//! Tests with child processes that do not simply pass. `tests/e2e/children.rs` has their verdicts.

use std::env;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

fn child(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_child"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[test]
fn expects_the_order_of_a_childs_set() {
    let output = child(&["set"]).output().unwrap();
    assert_eq!(output.stdout, b"{\"one\", \"two\"}\n");
}

#[test]
fn expects_a_child_to_use_colour() {
    assert!(child(&["colour"]).env("UNRELATED", "1").status().unwrap().success());
}

#[test]
fn sees_to_it_that_a_child_uses_colour() {
    assert!(child(&["colour"]).env_remove("NO_COLOR").status().unwrap().success());
    assert!(child(&["colour"]).env_clear().status().unwrap().success());
}

#[test]
fn takes_the_end_of_output_for_the_end_of_the_child() {
    let mut running = child(&["both"]).stderr(Stdio::null()).spawn().unwrap(); // site: early end
    running.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    let status = running.try_wait().unwrap();
    running.wait().unwrap();
    assert!(status.is_some());
}

#[test]
fn reads_a_childs_file_as_soon_as_it_exists() {
    let mut running = child(&["publish", "/tmp/port"]).spawn().unwrap();
    let text = std::iter::repeat_with(|| std::fs::read_to_string("/tmp/port")).find_map(Result::ok);
    running.wait().unwrap();
    assert_eq!(text.unwrap(), "8080");
}

#[test]
fn has_a_child_that_looks_whether_it_is_an_orphan() {
    assert!(child(&["watchdog"]).status().unwrap().success());
}

#[test]
fn reads_a_flood() {
    let mut running = child(&["flood"]).spawn().unwrap();
    let mut buffer = vec![0; 1 << 16];
    while running.stdout.as_mut().unwrap().read(&mut buffer).unwrap() > 0 {}
    running.wait().unwrap();
}

#[test]
fn starts_an_example() {
    let example = env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join("greeting");
    assert_eq!(Command::new(example).output().unwrap().stdout, b"hello from an example\n");
}

#[test]
fn starts_a_program_where_cargo_usually_puts_it() {
    assert_eq!(Command::new("./target/debug/child").args(["exit", "3"]).status().unwrap().code(), Some(3));
}

#[test]
fn leaves_a_child_behind() {
    assert!(child(&["sleep"]).spawn().is_ok());
}

#[test]
fn keeps_the_input_of_a_child_open() {
    let mut running = child(&["cat"]).spawn().unwrap();
    let _input = running.stdin.take();
    running.wait().unwrap();
}

#[test]
fn starts_a_missing_program() {
    Command::new("git").status().unwrap();
}

#[test]
fn starts_a_missing_program_in_a_child() {
    assert!(child(&["run", "/usr/bin/make"]).stderr(Stdio::null()).status().unwrap().success());
}

#[test]
fn starts_a_program_with_a_secret_where_its_name_is_cut() {
    Command::new("x".repeat(190) + &env::var("TOKEN").unwrap_or_default()).status().unwrap();
}

#[test]
fn forks() {
    unsafe { child(&["both"]).pre_exec(|| Ok(())) }.status().unwrap();
}

#[test]
fn waits_for_a_child_that_never_ends() {
    child(&["sleep"]).status().unwrap();
}

#[test]
fn starts_a_fork_bomb() {
    child(&["bomb"]).status().unwrap();
}

#[test]
fn has_a_child_that_takes_too_much_memory() {
    assert!(child(&["hold", "1500"]).stderr(Stdio::null()).status().unwrap().success());
}

#[test]
fn has_children_that_take_too_much_memory_together() {
    let mut all: [Child; 4] = [(); 4].map(|()| child(&["hold", "700"]).spawn().unwrap());
    all.iter_mut().for_each(|it| it.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap());
    all.iter_mut().for_each(|it| assert!(it.wait().unwrap().success()));
}
