//! Adds to the `libc` crate what it has wrong for this target. `sysroot/build/syscall.rs` says why it needs a `syscall`.

use super::arguments::Arguments;
use crate::platform;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path};

/// The name of that file in a sysroot.
pub const SYSCALL: &str = "syscall.rs";

/// For musl the crate gives the size of a `cpu_set_t` in bytes, and so num_cpus would count no more than 128 CPUs.
const CPU_SET_SIZE: &str = "pub const CPU_SETSIZE: i32 = 1024;";

/// Has rustc read a longer copy of the crate's root file, which lies among links to its other files.
pub fn extend(args: &mut Arguments, sysroot: &Path) -> io::Result<()> {
    let mirror = args.output("", "-source");
    let Some(root) = args.0.iter_mut().find(|word| word.ends_with("lib.rs")) else { return Ok(()) };
    let original = path::absolute(&*root)?;
    let directory = original.parent().unwrap_or(Path::new(""));
    _ = fs::remove_dir_all(&mirror);
    fs::create_dir_all(&mirror)?;
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.path() != original {
            platform::symlink(&entry.path(), &mirror.join(entry.file_name()))?;
        }
    }
    let copy = mirror.join("lib.rs");
    let mut file = File::create(&copy)?;
    let (own, syscall) = (fs::read_to_string(&original)?, fs::read_to_string(sysroot.join(SYSCALL))?);
    writeln!(file, "{own}\n{syscall}{CPU_SET_SIZE}")?;
    // Cargo would take a new source file for an edit, and build the crate again on every call.
    file.set_modified(original.metadata()?.modified()?)?;
    *root = copy.display().to_string();

    // rustc applies only one prefix, so this must lead straight to where the original is said to be.
    let mut prefixes =
        Vec::from_iter(args.values("--remap-path-prefix").filter_map(|it| it.rsplit_once('=')));
    prefixes.reverse();
    let remapped =
        prefixes.iter().find_map(|(from, to)| Some(Path::new(to).join(directory.strip_prefix(from).ok()?)));
    let shown = remapped.as_deref().unwrap_or(directory);
    args.add([format!("--remap-path-prefix={}={}", mirror.display(), shown.display())]);
    Ok(())
}
