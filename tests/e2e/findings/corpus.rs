//! The model-labelled corpus: every verdict, factor, line and replay, on default settings.

use crate::cargo::packages::WASI;
use crate::driver::{items, json_with_defaults, root, test, text};
use serde_json::Value;
use std::collections::BTreeSet;

const FILES: [&str; 12] = [
    "clock", "hash", "random", "env", "fs", "layout", "pid", "mixed", "pure", "threads", "order", "parallel",
];

fn score(subcommand: &str, settings: &[&str]) {
    let corpus = root("tests/guests/corpus");
    let labels = std::fs::read_to_string(corpus.join("labels.tsv")).unwrap();
    let selectors = FILES.iter().flat_map(|file| ["--test", file]);
    let report = json_with_defaults(&corpus, &[&[subcommand], settings, &Vec::from_iter(selectors)].concat());
    let mut scored = 0;
    for row in labels.lines().skip(1) {
        let [file, name, expect, factors, lines, partner, ..] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        scored += 1;
        let call = |args: &[&str]| json_with_defaults(&corpus, &[args, settings, &["--test", file]].concat());
        let result = test(&report, name);
        let verdicts: &[&str] = match expect {
            "steady" | "extreme" => &["stable", "deterministic"],
            "pure" => &["deterministic"],
            other => &[other],
        };
        assert!(verdicts.contains(&text(&result["verdict"])), "{result}");
        match expect {
            "flaky" => {
                assert_explained(result, file, factors, lines);
                assert_eq!(result["causes"][0]["tests"][0].as_str().unwrap_or("-"), partner);
                for (world, outcome) in [("failing", "fail"), ("passing", "pass")] {
                    assert_eq!(
                        call(&["replay", text(&result["causes"][0][world])])["outcome"],
                        outcome,
                        "{name}"
                    );
                }
            }
            "extreme" => {
                let wider = call(&["check", "--extreme", "--exact", "--filter", name]);
                assert_eq!(test(&wider, name)["verdict"], "flaky");
            }
            _ => {}
        }
    }
    assert_eq!(scored, items(&report["tests"]).len());
}

fn assert_explained(result: &Value, file: &str, factors: &str, lines: &str) {
    let causes = items(&result["causes"]);
    for cause in causes {
        let found = BTreeSet::from_iter(items(&cause["factors"]).iter().map(text));
        assert!(factors.split('|').any(|right| found == right.split(',').collect()), "{cause}");
    }
    let is_right = |site: &Value| {
        site["file"] == format!("tests/{file}.rs")
            && lines.split(',').any(|line| site["line"] == line.parse::<u32>().unwrap())
    };
    assert!(causes.iter().flat_map(|cause| items(&cause["sites"])).any(is_right), "{result}");
}

#[test]
fn check_gets_every_label_right() {
    score("check", &[]);
}

#[test]
fn check_gets_every_label_right_on_wasi() {
    score("check", &[WASI]);
}

#[test]
fn attribute_gets_every_label_right_in_a_release_build() {
    score("attribute", &["--release"]);
}
