//! The sysroot's upper layer, which is ndwasm's own code: the guest's libc and its test runner.

use super::error::SysrootError;
use super::function_table;
use super::libraries::{FOR_LIBC, describe_target, error_of};
use super::sources::{self, Sources};
use super::store::link_into;
use crate::cargo::CargoError;
use crate::cargo::toolchain::Toolchain;
use crate::cargo::wrapper::flags::{self, libraries_of};
use crate::cargo::wrapper::placeholder::errors_of;
use crate::platform;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The crates that the libc names.
const DEPENDENCIES: [&str; 3] = ["dlmalloc", "libc", "libm"];
/// As in musl, all of these are part of the libc. They exist since crates ask the linker for them.
const EMPTY_ARCHIVES: [&str; 8] = ["crypt", "dl", "m", "pthread", "resolv", "rt", "unwind", "util"];

/// Makes `sysroot` from the lower layer in `libraries`.
pub fn build(
    toolchain: &Toolchain,
    sources: &Sources,
    libraries: &Path,
    sysroot: &Path,
) -> Result<(), SysrootError> {
    let (crates, source) = (libraries_of(sysroot), sysroot.join("source"));
    files_in(&libraries_of(libraries))?.iter().try_for_each(|file| link_into(file, &crates))?;
    describe_target(sources, sysroot)?;
    sources.write_to(&source)?;
    let rustc = |root: &str, name: &str, output: &Path| {
        let mut rustc = Command::new(&toolchain.rustc);
        // Debug information would name files below the working directory by relative paths, like the user's own.
        rustc
            .current_dir(source.join("build"))
            .env("RUSTC_BOOTSTRAP", "1")
            .arg(source.join(root))
            .arg("-o")
            .arg(output);
        rustc.args(["--crate-name", name, "--edition=2024"]);
        rustc.args(flags::linux(sysroot)).args(flags::OPTIMISED);
        // If std declares a function with other types than the libc gives it, the linker only warns.
        rustc.arg("-Clink-arg=--fatal-warnings");
        rustc.args(["-Cdebuginfo=1", "-Ccodegen-units=1", "-Cembed-bitcode=no", "--cap-lints=allow"]);
        rustc.arg(format!("--remap-path-prefix={}=/rustc/ndwasm", source.display()));
        rustc
    };

    let (objects, for_libc) = (crates.join("self-contained"), libraries.join(FOR_LIBC));
    let mut dependencies = files_in(&for_libc)?;
    dependencies.retain(|file| file.extension().is_some_and(|it| it == "rlib"));
    for name in EMPTY_ARCHIVES {
        sources::write(&objects.join(format!("lib{name}.a")), b"!<arch>\n")?;
    }
    // The libc is one object, which is always linked. In an archive, std's weak references would not find it.
    let mut libc = rustc("libc/lib.rs", "ndwasm_libc", &objects.join("libc.o"));
    libc.args(["--crate-type=rlib", "--emit=obj"]).arg(format!("-Ldependency={}", for_libc.display()));
    for name in DEPENDENCIES {
        let start = format!("lib{name}-");
        let files = dependencies
            .iter()
            .filter(|it| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&start)));
        libc.args(files.map(|file| format!("--extern={name}={}", file.display())));
    }
    compile(&mut libc)?;
    let table = function_table::source(&fs::read(objects.join("libc.o"))?).map_err(io::Error::other)?;
    sources::write(&source.join("functions.rs"), table.as_bytes())?;
    dependencies.push(source.join("libfunctions.rlib"));
    compile(rustc("functions.rs", "functions", &source.join("libfunctions.rlib")).arg("--crate-type=rlib"))?;
    archive_objects(&dependencies, &objects.join("libc.a"))?;
    compile(rustc("test/lib.rs", "ndwasm_test", &crates.join(flags::TEST_RUNNER)).arg("--crate-type=rlib"))?;
    let mut smoke = rustc("smoke.rs", "smoke", &source.join("smoke.wasm"));
    compile(smoke.args(["--test", "-Copt-level=0", "-Zallow-features="]).arg(flags::test_runner(sysroot)))?;
    Ok(fs::remove_dir_all(source)?)
}

/// Sorted, so that the order of a directory changes no module.
fn files_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Puts the code of these crates into one archive. WebAssembly's linker needs no index in it.
fn archive_objects(crates: &[PathBuf], archive: &Path) -> io::Result<()> {
    let (mut builder, mut count) = (ar::Builder::new(File::create(archive)?), 0);
    for file in crates {
        let mut members = ar::Archive::new(File::open(file)?);
        while let Some(member) = members.next_entry().transpose()? {
            if member.header().identifier().ends_with(b".o") {
                count += 1;
                builder
                    .append(&ar::Header::new(format!("{count}.o").into(), member.header().size()), member)?;
            }
        }
    }
    Ok(())
}

pub fn compile(rustc: &mut Command) -> Result<(), SysrootError> {
    let output = rustc.arg("--error-format=json").stdin(Stdio::null()).output();
    let output = output.map_err(|error| CargoError::Missing("rustc", error))?;
    if output.status.success() {
        return Ok(());
    }
    if platform::was_killed(output.status) {
        return Err(
            CargoError::Killed("the compiler was killed while it built the sysroot".to_owned()).into()
        );
    }
    Err(match errors_of(&output).first() {
        Some(error) => error_of(error),
        None => SysrootError::Incompatible(format!("rustc ended with {}", output.status)),
    })
}
