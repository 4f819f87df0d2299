//! Obeys the lines of its standard input. Each command is a bug of its own.

use std::collections::HashSet;
use std::io::Read;

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn random_get(bytes: *mut u8, len: usize) -> i32;
}

fn one_in(odds: u32) -> bool {
    let mut bytes = [0; 4];
    // SAFETY: the length is the array's.
    unsafe { random_get(bytes.as_mut_ptr(), bytes.len()) };
    // The bytes that ndwasm forces never make this true.
    u32::from_le_bytes(bytes).wrapping_mul(0x9e37_79b9) / 7 % odds == 3
}

fn list(words: &str) {
    println!("{:?}", words.split(',').collect::<HashSet<_>>());
}

fn show(words: &str) {
    println!("{:?}", words.split(' ').collect::<HashSet<_>>());
}

fn obey(input: &[u8]) -> Result<(), String> {
    if input.windows(3).any(|bytes| bytes[0] == 0xff && bytes[2] >= 0x80) {
        panic!("a bad marker");
    }
    let (mut is_open, mut is_calm) = (false, false);
    for line in String::from_utf8_lossy(input).lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("open", _) => is_open = true,
            ("take", _) if !is_open => return Err("nothing is ready".to_owned()),
            ("take", name) => return Err(format!("no such entry: {name}")),
            ("list", words) => list(words),
            ("show", words) => show(words),
            ("calm", _) => is_calm = true,
            ("roll", _) if is_calm => {}
            ("roll", _) => assert!(!one_in(10), "a bad roll"),
            ("rare", _) => assert!(!one_in(150), "a rare roll"),
            ("wait", _) if is_open => {}
            ("wait", _) => loop {
                std::hint::black_box(());
            },
            ("stop", _) if input.ends_with(b"wait\nstop") => panic!("stopped"),
            _ => {}
        }
    }
    Ok(())
}

fn main() {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).unwrap();
    if let Err(error) = obey(&input) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
