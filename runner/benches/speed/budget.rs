//! How long a second of `--budget` really takes, for tests that do different kinds of work.

use crate::measure::{call, check, package, seconds};
use crate::row::{Figure, Row, Target};

/// Each takes some milliseconds. Its test also makes a hash set, a choice, so that only the budget ends its worlds.
const KINDS: [(&str, &str); 7] = [
    ("a loop", "(0..1_000_000_u64).for_each(|turn| _ = black_box(turn))"),
    ("sorting", "Vec::from_iter((0..20_000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).sort()"),
    ("maps", "black_box(HashSet::<u32>::from_iter(0..12_000))"),
    ("text", "black_box(Vec::from_iter((0..10_000).map(|n| format!(\"{n:>9} and {:?}\", [n; 3]))))"),
    ("memory", "black_box(vec![7_u8; 16 << 20].clone())"),
    ("files", "(0..300).for_each(|n| std::fs::write(format!(\"/tmp/{n}\"), [0; 999]).unwrap())"),
    ("threads", "std::thread::scope(|all| (0..8).for_each(|n| _ = all.spawn(move || black_box(n))))"),
];

pub fn rows() -> Vec<Row> {
    let test = |(index, (_, work)): (usize, &(&str, &str))| {
        format!("#[test] fn kind_{index}() {{ black_box(HashSet::<u8>::new()); {work}; }}\n")
    };
    let tests = String::from_iter(KINDS.iter().enumerate().map(test));
    let source = format!("use std::{{collections::HashSet, hint::black_box}};\n{tests}");
    let package = package("budget", "lib.rs", &source, "");
    let row = |(index, (kind, _)): (usize, &(&str, &str))| {
        let filter = format!("--filter=kind_{index}");
        let check = |budget| call(check(&package, &[&filter, "--fix=order", "--jobs=1", budget]));
        // Both budgets lie between a test's least and most worlds, so the difference is 500 ms of budget.
        let [short, long] = seconds(["--budget=250ms", "--budget=750ms"].map(check));
        Row {
            measure: format!("500 ms of `--budget`: {kind}"),
            ours: Figure::Seconds(long - short),
            peer: ("What was asked", Figure::Seconds(0.5)),
            target: Target::Near(3.0),
        }
    };
    KINDS.iter().enumerate().map(row).collect()
}
