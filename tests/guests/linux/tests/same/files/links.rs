//! Hard links, symbolic links, and resolving paths through them.

use crate::common::{done, scratch};
use std::fs::{self, File};
use std::os::unix::fs::{symlink, MetadataExt, OpenOptionsExt};

#[test]
fn hard_links_share_a_file_that_outlives_them() {
    let _scratch = scratch();
    fs::write("first", "text").unwrap();
    fs::hard_link("first", "second").unwrap();
    let file = File::open("second").unwrap();
    assert_eq!(fs::metadata("first").unwrap().ino(), file.metadata().unwrap().ino());
    show!(
        file.metadata().unwrap().nlink(),
        done(fs::hard_link("first", "second")),
        done(fs::hard_link(".", "third"))
    );
    ["first", "second"].into_iter().try_for_each(fs::remove_file).unwrap();
    show!(file.metadata().unwrap().nlink(), std::io::read_to_string(file).unwrap());
}

#[test]
fn symbolic_links() {
    let _scratch = scratch();
    symlink("target", "link").unwrap();
    symlink("loop", "loop").unwrap();
    show!(
        fs::read_link("link").unwrap(),
        fs::symlink_metadata("link").unwrap().len(),
        done(fs::metadata("link"))
    );
    show!(done(File::create_new("link")), done(fs::write("link", "through")), done(fs::read_link("target")));
    assert_eq!(fs::read("target").unwrap(), b"through");
    show!(
        done(File::open("loop")),
        done(File::options().read(true).custom_flags(libc::O_NOFOLLOW).open("link"))
    );
}

#[test]
fn canonical_paths() {
    let scratch = scratch();
    fs::create_dir_all("a/b").unwrap();
    fs::write("a/file", "").unwrap();
    for (target, link) in
        [("a/b", "relative"), ("../file", "a/b/up"), ("loop", "loop"), ("missing", "dangling"), ("/", "root")]
    {
        symlink(target, link).unwrap();
    }
    symlink(scratch.path.join("relative"), "absolute").unwrap();
    assert_eq!(fs::canonicalize("absolute/up").unwrap(), scratch.path.join("a/file"));
    let paths = [
        ".",
        "",
        "/",
        "//..",
        "a//b/./",
        "relative/..",
        "relative/up/",
        "a/file/..",
        "a/file/x",
        "loop",
        "dangling",
        "missing/..",
        "root",
        "root/dev/null",
    ];
    for path in paths {
        let resolved = fs::canonicalize(path).map_err(|error| error.to_string());
        show!((path, resolved.as_ref().map(|path| path.strip_prefix(&scratch.path).unwrap_or(path))));
    }
}
