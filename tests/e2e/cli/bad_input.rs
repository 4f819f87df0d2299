//! Bad input gets exit code 2, its cause and a next step.

use crate::driver::{NDWASM, assert_refused, ndwasm_in, program, root};
use std::fs;

#[test]
fn a_file_that_is_no_command_is_named_with_its_fault() {
    let module = fs::read(program("unruly", "-O")).unwrap();
    let wat = |name: &str| fs::read(root(&format!("tests/guests/modules/{name}.wat"))).unwrap();
    let cases: [(&[u8], &str); _] = [
        (b"", "empty"),
        (&module[..3], "truncated"),
        (&module[..6], "truncated"),
        (&module[..module.len() / 2], "truncated"),
        (&fs::read(NDWASM).unwrap()[..4_096], "native executable"),
        (b"fn main() {}", "not WebAssembly"),
        (b"\0asm\x0d\0\x01\0", "component"),
        (b"(module (fun))", "not valid WebAssembly text"),
        (br#"(module (memory (export "memory") 1) (func (export "_start") call 9))"#, "not a valid"),
        (br#"(module (import "env" "g" (global i32)))"#, "`env.g`"),
        (&wat("no-start"), "library"),
        (&wat("no-memory"), "no `memory` export"),
    ];
    let directory = tempfile::tempdir().unwrap();
    for (bytes, said) in cases {
        fs::write(directory.path().join("my file.wasm"), bytes).unwrap();
        assert_refused(directory.path(), &["check", "my file.wasm"], &["my file.wasm", said]);
    }
    assert_refused(directory.path(), &["run", "missing.wasm"], &["missing.wasm", "cannot read"]);
    assert_refused(directory.path(), &["attribute", "."], &["directory"]);
    fs::File::create(directory.path().join("huge.wasm")).unwrap().set_len(1 << 31).unwrap();
    assert_refused(directory.path(), &["check", "huge.wasm"], &["larger than"]);
}

#[test]
fn text_as_windows_saves_it_is_read() {
    let directory = tempfile::tempdir().unwrap();
    let text = fs::read_to_string(root("tests/guests/modules/nan-bits.wat")).unwrap();
    fs::write(directory.path().join("é t.wat"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(ndwasm_in(directory.path(), &["check", "é t.wat"]).code, 0);
}

#[test]
fn a_bad_option_or_token_is_named() {
    let module = program("outcomes", "--test -g");
    let cases: [(&[&str], &str); _] = [
        (&["--vary", "clocks"], "choose from clock, hash"),
        (&["--runs", "0"], "--runs"),
        (&["--jobs", "0"], "--jobs"),
        (&["--timeout", "soon"], "250ms"),
        (&["--max-memory", "lots"], "64MiB"),
        (&["--now", "31/01/2030"], "2030-01-31"),
        (&["--env", "NDWASM_HAS_NO_SUCH_VARIABLE"], "=VALUE"),
        (&["--dir", "no/such/directory"], "cannot mount no/such/directory"),
        (&["--stdin", "no/such/file"], "no/such/file"),
        (&["--output", "no/such/report"], "does not exist"),
        (&["--output", &module], "it is the module"),
        (&["--vary", "hash", "--fix", "hash"], "no factor"),
        (&["--confirm-native"], "already built"),
        (&["--release"], "already built"),
        (&["--filtr", "x"], "--filter"),
        (&["--", "--filter", "x"], "goes to the test binary"),
    ];
    for (options, said) in cases {
        assert_refused(&root(""), &[&["check", &module], options].concat(), &[said]);
    }
    for (token, said) in [
        ("1abc", "cut short"),
        ("7abc", "later ndwasm"),
        ("gone.world", "no saved world"),
        (&module, "holds no token"),
    ] {
        assert_refused(&root(""), &["replay", token, &module], &[said]);
    }
}
