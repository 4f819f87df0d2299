//! Puts together the headers of the target: musl's for x86-64, ndwasm's additions to those, and Linux's own.

use crate::cargo::c::clang::Clang;
use crate::cargo::sysroot::sources::write;
use crate::platform;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The three directories.
pub const ADDITIONS: &str = "additions";
pub const OF_MUSL: &str = "include";
pub const OF_KERNEL: &str = "kernel";

/// The files of `bits/` that describe the processor and not the kernel, each with an architecture that agrees with
/// WebAssembly. x86's would compile, and give wrong numbers: `long double` has 128 bits here, and rounding has one mode.
const OF_PROCESSOR: [(&str, &str); 3] = [("aarch64", "float.h"), ("generic", "fenv.h"), ("generic", "io.h")];
/// The generic headers of Linux from which x86-64's differ. They are left out, so that no wrong layout compiles.
const NOT_GENERIC: [&str; 5] = ["sembuf.h", "signal.h", "stat.h", "ucontext.h", "unistd.h"];

/// The directory that has `linux/` and `asm-generic/`, which are the same for every architecture. zig has them, and so
/// has each Linux machine that can link a native program.
pub fn of_kernel(clang: &Clang) -> Option<PathBuf> {
    let of_zig = clang.headers.with_file_name("libc/include/any-linux-any");
    [of_zig, "/usr/include".into()].into_iter().find(|it| it.join("asm-generic/types.h").is_file())
}

/// `source` is musl's, and `own` a copy of `sysroot/c`.
pub fn install(source: &Path, own: &Path, kernel: Option<&Path>, output: &Path) -> io::Result<()> {
    copy_headers(&own.join("include"), &output.join(ADDITIONS))?;
    copy_headers(&source.join("include"), &output.join(OF_MUSL))?;
    let bits = output.join(OF_MUSL).join("bits");
    let bits_of = |architecture: &str| source.join("arch").join(architecture).join("bits");
    copy_headers(&bits_of("generic"), &bits)?;
    copy_headers(&bits_of("x86_64"), &bits)?;
    for (architecture, name) in OF_PROCESSOR {
        write(&bits.join(name), &fs::read(bits_of(architecture).join(name))?)?;
    }
    let types = fs::read_to_string(bits_of("x86_64").join("alltypes.h.in"))?
        + &fs::read_to_string(source.join("include/alltypes.h.in"))?;
    write(&bits.join("alltypes.h"), String::from_iter(types.lines().map(expand_type)).as_bytes())?;
    let numbers = fs::read_to_string(bits_of("x86_64").join("syscall.h.in"))?;
    write(&bits.join("syscall.h"), (numbers.replace("__NR_", "SYS_") + &numbers).as_bytes())?;
    kernel.map_or(Ok(()), |kernel| link_kernel(kernel, &output.join(OF_KERNEL)))
}

fn copy_headers(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        if path.is_dir() {
            copy_headers(&path, &copy)?;
        } else if path.extension().is_some_and(|it| it == "h") {
            write(&copy, &fs::read(path)?)?;
        }
    }
    Ok(())
}

/// One line of musl's template for types. A header asks for a type by a macro, and gets it unless another header has.
fn expand_type(line: &str) -> String {
    let (macro_name, definition) = match line.split_once(' ') {
        Some(("TYPEDEF", rest)) => (
            rest.trim_end_matches(';').rsplit(' ').next().unwrap_or(rest).to_owned(),
            format!("typedef {rest}"),
        ),
        Some((kind @ ("STRUCT" | "UNION"), rest)) => {
            let (kind, name) = (kind.to_lowercase(), rest.split_whitespace().next().unwrap_or(rest));
            (format!("{kind}_{name}"), format!("{kind} {rest}"))
        }
        _ => return format!("{line}\n"),
    };
    format!(
        "#if defined(__NEED_{macro_name}) && !defined(__DEFINED_{macro_name})\n\
         #define __DEFINED_{macro_name}\n{definition}\n#endif\n"
    )
}

/// The machine's `asm/` may be for another architecture, and x86's goes by macros that this target lacks.
fn link_kernel(kernel: &Path, output: &Path) -> io::Result<()> {
    for entry in fs::read_dir(kernel.join("asm-generic"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !NOT_GENERIC.contains(&&*name) {
            write(&output.join("asm").join(&name), format!("#include <asm-generic/{name}>\n").as_bytes())?;
        }
    }
    ["linux", "asm-generic"]
        .iter()
        .try_for_each(|name| platform::symlink(&kernel.join(name), &output.join(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_guarded_by_its_name_and_other_lines_stay() {
        let guard = |name: &str| format!("#if defined(__NEED_{name}) && !defined(__DEFINED_{name})\n");
        assert!(expand_type("TYPEDEF struct { int a; } pair_t;").starts_with(&guard("pair_t")));
        assert!(expand_type("STRUCT point { int x; };").starts_with(&guard("struct_point")));
        assert!(expand_type("STRUCT point { int x; };").contains("\nstruct point { int x; };\n"));
        assert_eq!(expand_type("#define A 1"), "#define A 1\n");
    }
}
