//! Has rustc read another text for one file of a crate, and leaves the crate's directory as it is.

use super::arguments::Arguments;
use crate::platform;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path};

/// `tree` holds the crate's `lib.rs`, and `file` is a path inside it. The build gets a directory with `text` in that file's
/// place, and links to all else.
pub fn replace(args: &mut Arguments, tree: &Path, file: &str, text: &str) -> io::Result<()> {
    let mirror = args.output("", "-source");
    _ = fs::remove_dir_all(&mirror);
    let (mut original, mut copy) = (tree.to_owned(), mirror.clone());
    for name in Path::new(file) {
        fs::create_dir_all(&copy)?;
        for entry in fs::read_dir(&original)? {
            let entry = entry?;
            if entry.file_name() != name {
                platform::symlink(&entry.path(), &copy.join(entry.file_name()))?;
            }
        }
        original.push(name);
        copy.push(name);
    }
    let mut copy = File::create(copy)?;
    copy.write_all(text.as_bytes())?;
    // Cargo would take a new source file for an edit, and build the crate again on every call.
    copy.set_modified(original.metadata()?.modified()?)?;
    if let Some(root) = args.0.iter_mut().find(|word| word.ends_with("lib.rs")) {
        let inside = path::absolute(&*root)?.strip_prefix(tree).map_err(io::Error::other)?.to_owned();
        *root = mirror.join(inside).display().to_string();
    }

    // rustc applies only one prefix, so this must lead straight to where the original is said to be.
    let mut prefixes =
        Vec::from_iter(args.values("--remap-path-prefix").filter_map(|it| it.rsplit_once('=')));
    prefixes.reverse();
    let remapped =
        prefixes.iter().find_map(|(from, to)| Some(Path::new(to).join(tree.strip_prefix(from).ok()?)));
    let shown = remapped.as_deref().unwrap_or(tree);
    args.add([format!("--remap-path-prefix={}={}", mirror.display(), shown.display())]);
    Ok(())
}
