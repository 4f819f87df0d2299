//! Reports against the published JSON Schema, by an independent checker.

use crate::driver::{assert_has, finish, ndwasm, program, suite, tool};
use crate::fixtures::package;
use std::process::Command;

#[test]
fn the_json_is_valid_by_the_published_schema() {
    let threads = program("races_threads", "--test -g --target=wasm32-wasip1-threads");
    let whole = ndwasm(&["check", &suite(), "--budget=1h", "--format=json"]).stdout;
    let shard =
        ndwasm(&["attribute", &threads, "--filter=lost_update", "--format=json", "--partition=1/1"]).stdout;
    let directory = package(&[
        ("schema.json", &ndwasm(&["schema"]).stdout),
        ("whole.json", &whole),
        ("shard.json", &shard),
        ("wrong.json", &whole.replace("\"runs\"", "\"walks\"")),
    ]);
    let check = |files: &[&str]| {
        let mut check = Command::new("check-jsonschema");
        check.current_dir(&directory).args(["--schemafile", "schema.json"]).args(files);
        check
    };
    tool(&mut check(&["whole.json", "shard.json"]));
    let refused = finish(&mut check(&["wrong.json"]));
    assert_ne!(refused.code, 0);
    assert_has(&refused.stdout, &["'runs' is a required property"]);
}
