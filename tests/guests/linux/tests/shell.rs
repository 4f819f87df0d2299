//! Tests that start a shell, a tool or a declared program. `tests/e2e/shell.rs` has their verdicts.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

fn output_of(shell: &str, script: &str) -> String {
    let output = Command::new(shell).args(["-c", script]).current_dir("/tmp").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn sound_script() {
    let script = "mkdir d; touch d/b d/c d/a; echo d/*; ls d | sort -r | head -n 1; (exit 3) & wait $!; echo $(echo $?)";
    assert_eq!(output_of("sh", script), "d/a d/b d/c\nc\n3\n");
}

#[test]
fn sound_talk_with_a_shell() {
    let mut shell = Command::new("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(shell.stdout.take().unwrap()).lines();
    writeln!(shell.stdin.as_ref().unwrap(), "trap 'exit 7' TERM; echo ready; while :; do sleep 1; done")
        .unwrap();
    assert_eq!(answers.next().unwrap().unwrap(), "ready");
    assert!(Command::new("kill").arg(shell.id().to_string()).status().unwrap().success());
    assert_eq!(shell.wait().unwrap().code(), Some(7));
}

#[test]
fn sound_use_of_the_users_shell() {
    assert_eq!(output_of(&env::var("SHELL").unwrap_or("sh".into()), "echo 'a b' | cat"), "a b\n");
}

#[test]
fn races_with_a_job() {
    let output = Command::new("sh").args(["-c", "echo a & echo b; wait"]).output(); // site: race
    assert_eq!(output.unwrap().stdout, b"b\na\n");
}

#[test]
fn reads_a_variable_in_a_script() {
    let status = Command::new("sh").args(["-c", "[ -z \"$CI\" ]"]).status(); // site: variable
    assert!(status.unwrap().success());
}

/// It would pass on a usage error, for the wrong reason.
#[test]
fn lacks_an_option() {
    assert!(!Command::new("sort").args(["--check", "/etc/passwd"]).status().unwrap().success());
}

#[test]
fn lacks_syntax() {
    output_of("sh", "x=ab; echo ${x/a/c} || true");
}

#[test]
fn lacks_what_only_bash_has() {
    output_of("bash", "echo {1..3}");
}

#[test]
fn lacks_a_program_in_a_pipeline() {
    output_of("sh", "echo a | awk 1");
}

/// It would pass if `grep` were merely not found, and fails natively.
#[test]
fn lacks_a_program_of_every_linux() {
    output_of("sh", "! echo error | grep -q error");
}

#[test]
fn sound_script_that_lacks_a_program_in_some_worlds() {
    output_of("sh", "set -e; if [ -n \"$CI\" ]; then date; fi");
}

#[test]
fn sound_loop_of_spawns_for_a_while() {
    let start = std::time::Instant::now();
    let spawns = std::iter::repeat_with(|| Command::new("true").status().unwrap());
    assert!(spawns.take_while(|_| start.elapsed().as_millis() < 2).count() <= 4);
}

#[test]
fn declared_module_for_wasi() {
    fs::create_dir("/tmp/inner").unwrap();
    let script =
        "cd inner; echo text >given; echo input | NAME=value report arg 3</dev/null; echo $?; cat made";
    assert_eq!(output_of("sh", script), "arg value /tmp/inner input text\n3\nwritten");
}

#[test]
fn declared_module_for_linux() {
    assert_eq!(Command::new("other-child").args(["exit", "5"]).status().unwrap().code(), Some(5));
}

#[test]
#[ignore = "it only tells the end-to-end test where the modules are"]
fn paths() {
    println!("module {}\nmodule {}", env!("CARGO_BIN_EXE_child"), env::current_exe().unwrap().display());
}
