//! `clean` lists and removes what ndwasm keeps on disk, and nothing else.

use crate::cargo::packages::files;
use crate::driver::{Done, NDWASM, assert_has, command, finish};
use crate::fixtures::{manifest, package};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

/// ndwasm in a directory below `root`, with the cache `root/cache` and each package's own target directory.
fn ndwasm(root: &Path, directory: &str, args: &[&str]) -> Command {
    let mut ndwasm = command(NDWASM);
    ndwasm.env("NDWASM_CACHE_DIR", root.join("cache")).env_remove("CARGO_TARGET_DIR");
    ndwasm.current_dir(root.join(directory)).args(args);
    ndwasm
}

fn clean(root: &Path, directory: &str, args: &[&str]) -> Done {
    let done = finish(ndwasm(root, directory, &["clean"]).args(args));
    assert_eq!(done.code, 0, "{done:?}");
    done
}

#[test]
fn the_builds_of_all_packages_go_from_outside_any_but_not_while_they_are_in_use() {
    let directory = package(&[
        ("one/Cargo.toml", &manifest("one")),
        ("one/src/lib.rs", "#[test] fn runs() {}"),
        ("two/Cargo.toml", &manifest("two")),
        ("two/src/lib.rs", "#[test] fn runs() {}"),
        ("two/build.rs", r#"fn main() { std::fs::File::open("../gate").unwrap().lock().unwrap() }"#),
        ("gate", ""),
    ]);
    let (root, check) = (directory.path(), ["check", "--target=wasm32-wasip1"]);
    assert_eq!(finish(&mut ndwasm(root, "one", &check)).code, 0);
    let gate = File::open(root.join("gate")).unwrap();
    gate.lock().unwrap();
    let mut running =
        ndwasm(root, "two", &check).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(running.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("Compiling two")));

    let said = clean(root, "", &["--dry-run"]).stdout;
    assert_has(
        &said,
        &["one/target/ndwasm/", "builds  (in use)", "cache/code  compiled code", "Would remove "],
    );
    assert!(root.join("one/target/ndwasm").exists());
    assert_has(&clean(root, "", &[]).stdout, &["Removed ", "that a running ndwasm uses"]);
    assert!(!root.join("one/target/ndwasm").exists());

    drop(gate);
    assert!(running.wait().unwrap().success());
    assert_has(&clean(root, "", &[]).stdout, &["two/target/ndwasm/"]);
    assert_eq!(fs::read_dir(root.join("cache")).unwrap().count(), 0);
    assert_eq!(clean(root, "two", &[]).stdout, "Removed nothing\n");
}

#[test]
fn what_is_the_users_stays() {
    let code = format!("cache/code/{}", "a".repeat(64));
    let directory = package(&[
        ("shop/Cargo.toml", &manifest("shop")),
        ("shop/src/lib.rs", ""),
        ("shop/ndwasm.toml", "not even TOML"),
        ("shop/target/debug/shop", ""),
        ("shop/target/ndwasm/report.json", ""),
        ("cache/code/notes.txt", ""),
        ("cache/sysroots/arm/lib", ""),
        (&format!("cache/blobs/{}", "a".repeat(64)), ""),
        ("cache/other/tool-0123456789ab/data", ""),
        ("cache/other/tool-0123456789ab.lock", ""),
        ("elsewhere/0123456789abcdef.world", ""),
    ]);
    let (root, before) = (directory.path(), files(directory.path()));
    let ours = [
        &*code,
        "shop/target/ndwasm/0123456789ab/linux/test",
        "shop/target/ndwasm/ba9876543210.removed/linux/test",
        "cache/sysroots/std-0123456789ab.work/half",
        "cache/later/shell-0123456789ab/contents",
    ];
    for file in ours.map(|file| root.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, [0; 1_024]).unwrap();
    }
    for lock in ["cache/sysroots/std-0123456789ab.lock", "cache/later/shell-0123456789ab.lock"] {
        fs::write(root.join(lock), "").unwrap();
    }
    fs::hard_link(root.join(ours[1]), root.join(ours[1]).with_extension("again")).unwrap();
    let links = ["cache/worlds", "shop/target/ndwasm/aaaaaaaaaaaa", "shop/target/ndwasm/0123456789ab/link"];
    links.iter().for_each(|link| symlink(root.join("elsewhere"), root.join(link)).unwrap());

    let done = clean(root, "", &["--manifest-path", "shop/Cargo.toml"]);
    assert_has(&done.stdout, &["1.0 KiB", "cache/later", "Removed 5."]);
    assert_has(&done.stderr, &["worlds is a symbolic link"]);
    links[..2].iter().for_each(|link| fs::remove_file(root.join(link)).unwrap());
    assert_eq!(files(root), before);
    let left = fs::read_dir(root.join("shop/target/ndwasm")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(left), ["report.json"]);
    assert_eq!(finish(&mut ndwasm(root, "", &["clean", "--manifest-path", "none/Cargo.toml"])).code, 2);
}
