//! How time and memory grow with the work.

use crate::measure::Figure::{Kibibytes, Seconds};
use crate::measure::Target::Within;
use crate::measure::{PLAIN, Row, Timed, compile, ndwasm, output, peak, scratch, seconds, write};
use crate::worlds::binary;

const WORK: &str = "fn main() {
    let args: Vec<String> = std::env::args().collect();
    for n in 0..args[2].parse::<u32>().unwrap() {
        match args[1].as_str() {
            \"steps\" => println!(\"{n}\"),
            \"choices\" => drop(std::collections::HashSet::from([n])),
            _ => std::fs::write(format!(\"/data/{n}\"), \"text\").unwrap(),
        }
    }
}";

pub fn memory() -> Vec<Row> {
    let module = binary(3);
    let [_, ours, few] = ["--runs=1", "--runs=1000000", "--runs=10000"]
        .map(|runs| Kibibytes(peak(&["check", &module, "--filter=chooses", runs])));
    vec![Row {
        measure: "Peak memory at 1,000,000 worlds".to_owned(),
        ours,
        peer: ("At 10,000", few),
        target: Within(1.1),
    }]
}

fn module_of(functions: usize) -> String {
    let function = |n| {
        format!(
            "(func (export \"f{n}\") (param i32) (result i32) (loop (br_if 0 (local.tee 0 (i32.load offset={n} (local.get 0))))) (local.get 0))\n"
        )
    };
    let path = scratch(&format!("functions-{functions}.wat"));
    write(
        &path,
        &format!(
            "(module (memory (export \"memory\") 1) (func (export \"_start\"))\n{})",
            String::from_iter((0..functions).map(function))
        ),
    );
    path.display().to_string()
}

/// The time and the memory of a call with `size` of something, and with ten times that.
fn rows(what: &str, size: usize, is_cold: bool, args: impl Fn(usize) -> Vec<String>) -> [Row; 2] {
    let both = [size, 10 * size].map(args);
    let both = both
        .each_ref()
        .map(|it| Vec::from_iter(["check", "--runs=8"].into_iter().chain(it.iter().map(String::as_str))));
    let cool = || _ = is_cold.then(|| std::fs::remove_dir_all(scratch("cache")));
    let times =
        seconds(both.each_ref().map(|args| Box::new(|| _ = (cool(), output(&mut ndwasm(args)))) as Timed));
    let peaks = both.map(|args| (cool(), Kibibytes(peak(&args))).1);
    [("Time", times.map(Seconds)), ("Memory", peaks)].map(|(cost, [small, large])| Row {
        measure: format!("{cost} at {} {what}", 10 * size),
        ours: large,
        peer: ("At a tenth", small),
        target: Within(10.0),
    })
}

pub fn tenfold() -> Vec<Row> {
    let work = compile("work.wasm", WORK, &[PLAIN]);
    std::fs::create_dir_all(scratch("empty")).unwrap();
    let of_work = |what, size| {
        rows(what, size, false, |size| {
            [&work, "--dir=empty::/data", "--", what, &size.to_string()].map(str::to_owned).into()
        })
    };
    let all = [
        rows("tests", 300, false, |tests| vec![binary(tests)]),
        of_work("steps", 20_000),
        of_work("choices", 10_000),
        of_work("files", 5_000),
        rows("functions, cold", 2_000, true, |functions| vec![module_of(functions)]),
    ];
    all.into_iter().flatten().collect()
}
