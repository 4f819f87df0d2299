//! The changes that two crates need for the Linux target: `libc`, and one function of std.

use super::arguments::Arguments;
use super::mirror;
use crate::wasm::linux_protocol::SEARCHES_CHILDS_PATH;
use std::path::{self, Path};
use std::{fs, io};

/// The name of a file in a sysroot. It says why `libc` needs another `syscall`.
pub const SYSCALL: &str = "syscall.rs";

/// For musl the crate gives the size of a `cpu_set_t` in bytes, and so num_cpus would count no more than 128 CPUs.
const CPU_SET_SIZE: &str = "pub const CPU_SETSIZE: i32 = 1024;";

/// Where std starts a process, in its `library` directory.
const SPAWN: &str = "std/src/sys/process/unix/unix.rs";

/// Changes a call of rustc, if that is for one of those crates.
pub fn apply(args: &mut Arguments, sysroot: &Path) -> io::Result<()> {
    let Some(root) = args.0.iter().find(|word| word.ends_with("lib.rs")) else { return Ok(()) };
    let root = path::absolute(root)?;
    match (args.crate_name(), root.parent(), root.ancestors().nth(3)) {
        ("libc", Some(directory), _) => {
            let (own, syscall) = (fs::read_to_string(&root)?, fs::read_to_string(sysroot.join(SYSCALL))?);
            mirror::replace(args, directory, "lib.rs", &format!("{own}\n{syscall}{CPU_SET_SIZE}\n"))
        }
        ("std", _, Some(library)) if args.is_std() => {
            // A Rust that this does not fit forks, and that is refused in the open.
            let changed = fs::read_to_string(library.join(SPAWN)).ok().and_then(|it| without_fork(&it));
            changed.map_or(Ok(()), |source| mirror::replace(args, library, SPAWN, &source))
        }
        _ => Ok(()),
    }
}

/// std forks to find a program on a `PATH` that only the child has, since `posix_spawnp` looks on the parent's. ndwasm's
/// libc cannot fork, but has a flag for that. Every line keeps its number.
fn without_fork(source: &str) -> Option<String> {
    let replace = |source: &str, old: &str, new: &str| source.contains(old).then(|| source.replace(old, new));
    let flags = format!("(flags | if self.env_saw_path() {{ {SEARCHES_CHILDS_PATH} }} else {{ 0 }}) as _)");
    let source = replace(source, "|| (self.env_saw_path() && !self.program_is_path())", "")?;
    let call = "posix_spawnattr_setflags(attrs.0.as_mut_ptr(), ";
    replace(&source, &format!("{call}flags as _)"), &format!("{call}{flags}"))
}
