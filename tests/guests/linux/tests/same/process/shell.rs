//! The shell and the small tools. Each paragraph of a file in `scripts/` is one script.

use crate::common::scratch;
use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};

fn run(shell: &str, script: &str) -> Output {
    Command::new(shell).args(["-c", script]).env("LC_ALL", "C").stdin(Stdio::null()).output().unwrap()
}

fn show_each(shell: &str, scripts: &str) {
    for script in scripts.split("\n\n") {
        let _scratch = scratch();
        let Output { status, stdout, stderr } = run(shell, script);
        println!("{script}\n{status}\n{}\n{}", stdout.escape_ascii(), stderr.escape_ascii());
    }
}

#[test]
fn slow_words_are_expanded() {
    show_each("sh", include_str!("scripts/words.sh"));
}

#[test]
fn slow_commands_are_run() {
    show_each("sh", include_str!("scripts/commands.sh"));
}

#[test]
fn slow_tools_do_their_work() {
    show_each("sh", include_str!("scripts/tools.sh"));
}

#[test]
fn slow_bash_keeps_its_own_habits() {
    show_each("bash", include_str!("scripts/bash.sh"));
}

#[test]
fn dash_stays_the_parent_of_its_last_command_and_bash_does_not() {
    let _scratch = scratch();
    let own = format!("{}\n", std::process::id()).into_bytes();
    show!(["sh", "bash"].map(|shell| run(shell, "sh -c 'echo $PPID'").stdout == own));
}

#[test]
fn a_tool_is_the_same_under_any_name() {
    let scratch = scratch();
    std::os::unix::fs::symlink("/usr/bin/echo", "other").unwrap();
    show!(Command::new(scratch.path.join("other")).arg0("false").arg("hello").output().unwrap());
    show!(fs::metadata("/bin/cat").unwrap().is_file());
}

#[test]
fn a_tool_is_killed_by_a_closed_pipe_or_a_signal() {
    let _scratch = scratch();
    let mut yes = Command::new("yes").stdout(Stdio::piped()).spawn().unwrap();
    drop(yes.stdout.take());
    let mut sleep = Command::new("sleep").arg("infinity").spawn().unwrap();
    sleep.kill().unwrap();
    show!(yes.wait().unwrap().signal(), sleep.wait().unwrap().signal());
}
