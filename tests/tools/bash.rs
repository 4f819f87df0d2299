//! What needs more than a POSIX shell: completions, and a replay command that quotes with `$'...'`.

use crate::driver::{assert_has, json_in, ndwasm_in, paste_into, program, root, text};
use std::fs;

#[test]
fn bash_completes_an_option() {
    let script = "source <(ndwasm completions bash); COMP_WORDS=(ndwasm check --part); COMP_CWORD=2; _ndwasm ndwasm --part check; echo ${COMPREPLY[*]}";
    assert_eq!(paste_into("bash", &root(""), script).stdout, "--partition\n");
}

#[test]
fn declared_inputs_reach_the_guest_and_the_replay_command() {
    let directory = tempfile::Builder::new().prefix("it's é ").tempdir().unwrap();
    fs::write(directory.path().join("note.txt"), "noted").unwrap();
    fs::write(directory.path().join("in put"), "\u{feff}piped\r\n").unwrap();
    let module = program("commands", "-g");
    let mount = format!("{}::.", directory.path().display());
    let inputs = ["--env", "GREETING=a 'b'\n$c", "--dir", &mount, "--stdin", "in put", "--now", "2030-01-01"];
    let args = [&[&*module], &inputs[..], &["--", "echo", "--x", "*"]].concat();
    let line = r#"["--x", "*"] Ok("a 'b'\n$c") Some("noted")"#;

    let ran = ndwasm_in(directory.path(), &[&["run"], &args[..]].concat());
    assert_eq!((ran.code, ran.stdout), (0, format!("{line}\n1893456000\n\u{feff}piped\r\n")));
    let report = json_in(directory.path(), &[&["check"], &args[..]].concat());
    let replayed = paste_into("bash", directory.path(), text(&report["tests"][0]["causes"][0]["replay"]));
    assert_eq!((replayed.code, replayed.stderr.as_str()), (0, ""));
    assert_has(&replayed.stdout, &[line, "piped"]);
}
