//! Tests of the file system, which hold on Linux as they do in the sandbox.

// `soft_link` is deprecated, but it is the only stable way to make a symlink on WASI.
#![allow(deprecated)]

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Result, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

fn scratch(name: &str) -> Result<PathBuf> {
    let directory = std::env::temp_dir().join(format!("ndwasm-{name}-{}", std::process::id()));
    fs::create_dir(&directory).map(|()| directory)
}

fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

#[test]
fn writes_seek_append_and_truncate() -> Result<()> {
    let path = scratch("content")?.join("file");
    let mut file = File::options().read(true).write(true).create_new(true).open(&path)?;
    file.write_all(b"abc")?;
    file.seek(SeekFrom::Current(2))?;
    file.write_all(b"z")?;
    File::options().append(true).open(&path)?.write_all(b"!")?;
    assert_eq!(fs::read(&path)?, b"abc\0\0z!");
    file.set_len(2)?;
    assert_eq!((fs::read(&path)?, file.read(&mut [0; 4])?), (b"ab".to_vec(), 0));
    assert_eq!(kind(file.seek(SeekFrom::Current(-100))), Some(ErrorKind::InvalidInput));
    assert_eq!(kind(File::create_new(&path)), Some(ErrorKind::AlreadyExists));
    assert!(File::open(&path)?.write(b"x").is_err());
    Ok(())
}

#[test]
fn a_file_outlives_its_names() -> Result<()> {
    let at = scratch("links")?;
    fs::write(at.join("a"), "one")?;
    fs::hard_link(at.join("a"), at.join("b"))?;
    fs::write(at.join("b"), "two")?;
    let mut open = File::open(at.join("a"))?;
    fs::remove_file(at.join("a"))?;
    fs::remove_file(at.join("b"))?;
    fs::write(at.join("c"), "other")?;
    assert_eq!(std::io::read_to_string(&mut open)?, "two");
    Ok(())
}

#[test]
fn symlinks_are_followed_as_in_posix() -> Result<()> {
    let at = scratch("symlinks")?;
    fs::create_dir_all(at.join("deep/er"))?;
    fs::soft_link("deep/er", at.join("near"))?;
    fs::soft_link(at.join("deep/missing"), at.join("dangling"))?;
    fs::write(at.join("near/../up"), "x")?;
    assert!(at.join("deep/up").is_file() && !at.join("dangling").exists());
    fs::write(at.join("dangling"), "made through the link")?;
    assert!(at.join("deep/missing").is_file());
    assert_eq!(fs::read_link(at.join("near"))?, PathBuf::from("deep/er"));
    assert_eq!(fs::canonicalize(at.join("near"))?, fs::canonicalize(&at)?.join("deep/er"));
    assert_eq!(kind(fs::metadata(at.join("deep/up/"))), Some(ErrorKind::NotADirectory));
    fs::remove_dir_all(&at)?;
    assert!(!at.exists());
    Ok(())
}

#[test]
fn renames_replace_only_what_they_may() -> Result<()> {
    let at = scratch("renames")?;
    fs::create_dir_all(at.join("full/inner"))?;
    fs::create_dir(at.join("empty"))?;
    fs::write(at.join("file"), "new")?;
    fs::write(at.join("full/inner/kept"), "old")?;
    let rename = |from: &str, to: &str| kind(fs::rename(at.join(from), at.join(to)));
    // On WASI, std has no `ErrorKind` for this error.
    assert!(fs::rename(at.join("empty"), at.join("full")).unwrap_err().to_string().contains("not empty"));
    assert_eq!(rename("file", "empty"), Some(ErrorKind::IsADirectory));
    assert_eq!(rename("empty", "file"), Some(ErrorKind::NotADirectory));
    assert_eq!(rename("full", "full/inner/self"), Some(ErrorKind::InvalidInput));
    assert_eq!(rename("missing", "file"), Some(ErrorKind::NotFound));
    assert_eq!((rename("full", "empty"), rename("file", "empty/inner/kept")), (None, None));
    assert_eq!(fs::read(at.join("empty/inner/../inner/kept"))?, b"new");
    assert!(fs::remove_dir(at.join("empty")).unwrap_err().to_string().contains("not empty"));
    Ok(())
}

#[test]
fn a_time_that_was_set_is_read_back() -> Result<()> {
    let file = File::create(scratch("times")?.join("file"))?;
    let time = UNIX_EPOCH + Duration::new(1_000_000, 500);
    file.set_modified(time)?;
    assert_eq!(file.metadata()?.modified()?, time);
    Ok(())
}

#[test]
fn a_listing_longer_than_one_buffer_has_each_entry_once() -> Result<()> {
    let at = scratch("listing")?;
    let names: Vec<_> = (0..300).map(|number| format!("entry número {number:03}")).collect();
    names.iter().try_for_each(|name| fs::write(at.join(name), ""))?;
    let mut found = Vec::new();
    for entry in fs::read_dir(&at)? {
        let entry = entry?;
        fs::remove_file(entry.path())?;
        found.push(entry.file_name().into_string().unwrap());
    }
    found.sort();
    assert_eq!(found, names);
    Ok(())
}
