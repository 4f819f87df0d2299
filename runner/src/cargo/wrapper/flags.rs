//! Which of rustc's options a guest's build gains and loses.

use super::arguments::{Arguments, is_selected_package};
use super::settings::{Purpose, WrapperSettings};
use crate::cargo::toolchain::Toolchain;
use ndwasm_model::Triple;
use std::path::{Path, PathBuf};

/// Part of the names of build directories and sysroots. Raise it when the wrapper comes to build anything in another
/// way, since Cargo does not see that and would not rebuild.
pub const REVISION: u32 = 5;

/// Hooks find functions by name, and some need the generic arguments that v0 mangling keeps.
const GUEST: &[&str] = &["-Cstrip=none", "-Csymbol-mangling-version=v0"];
/// The stack is as large as a native main thread's.
const WASI: &[&str] = &["-Clink-arg=-zstack-size=8388608"];
/// Running one test beside another takes a thread, even if neither spawns one.
const WASI_THREADS: &[&str] = &["-Clink-arg=--export=pthread_create"];
const WASI_UNWIND: &[&str] =
    &["-Cpanic=unwind", "-Ctarget-feature=+exception-handling", "-Cllvm-args=-wasm-use-legacy-eh=false"];
const LINUX: &[&str] = &["-Zunstable-options"];
/// An audit recognises sources of nondeterminism by the names of functions that an optimiser would inline.
const AUDIT: &[&str] = &["-Copt-level=0", "-Clink-arg=--emit-relocs"];
/// An audit also covers the user's functions that no test calls.
const KEEP_DEAD_CODE: &[&str] = &["-Clink-dead-code", "-Ccodegen-units=1", "-Clink-arg=--no-gc-sections"];
/// The options of the toolchain's own std, whatever the profile.
pub const OPTIMISED: &[&str] = &["-Copt-level=3", "-Cdebug-assertions=no", "-Coverflow-checks=no"];

/// Codegen options that people set for their own machine, and that break a build for another.
const HOST_OPTIONS: &[&str] = &[
    "code-model=",
    "control-flow-guard",
    "instrument-coverage",
    "link-self-contained",
    "linker",
    "lto",
    "prefer-dynamic",
    "profile-generate",
    "profile-use=",
    "relocation-model=",
    "rpath",
    "split-debuginfo=",
    "target-cpu=",
];
/// The starts of the names of the target features that a guest may have.
const WASM_FEATURES: &[&str] = &[
    "simd128",
    "bulk-memory",
    "multivalue",
    "mutable-globals",
    "nontrapping",
    "sign-ext",
    "reference-types",
];
/// The starts of the arguments that WebAssembly's linker knows. Any other is meant for the host's.
const WASM_LINK_ARGS: &[&str] =
    &["-zstack-size", "-L", "-l", "--export=", "--allow-", "--import-", "--initial-", "--max-memory"];

/// The crates that have no code for Linux on WebAssembly, and the `cfg` that selects other code which serves. It adds a
/// value, so `target_arch = "wasm64"` holds too. The kernel has x86-64's numbers and layouts.
const EXTRA_CFGS: &[(&str, &str)] = &[
    ("libc", r#"target_arch="x86_64""#),
    ("linux_raw_sys", r#"target_arch="x86_64""#),
    // Under any other system it defines one function for Unix, and again for WebAssembly.
    ("page_size", r#"target_os="emscripten""#),
    ("rustix", r#"target_arch="x86_64""#),
];
/// The same for the crates of std.
const EXTRA_STD_CFGS: &[(&str, &str)] = &[
    ("unwind", r#"target_arch="x86_64""#),
    // This selects only tables, where x86-64 would select machine code too.
    ("std", r#"target_arch="mips64r6""#),
    ("core", r#"target_family="wasm""#),
    ("compiler_builtins", r#"target_family="wasm""#),
    // On this architecture a comparison of `f128`s returns 32 bits, as LLVM expects here.
    ("compiler_builtins", r#"target_arch="arm64ec""#),
];

/// The crate that stands in for libtest on the Linux target.
pub const TEST_RUNNER: &str = "libndwasm_test.rlib";

/// Where a sysroot has its crates.
pub fn libraries_of(sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(Triple::Linux.name()).join("lib")
}

/// Where a sysroot has the description of its target.
pub fn target_of(sysroot: &Path) -> PathBuf {
    sysroot.join(format!("{}.json", Triple::Linux))
}

/// What every call of rustc for the Linux target needs, besides `RUSTC_BOOTSTRAP`.
///
/// Cargo knows the target only by name, and so needs no unstable option. rustc is given the file, since rustdoc takes
/// any target that has only a name for one of its own, and the two must agree.
pub fn linux(sysroot: &Path) -> Vec<String> {
    let fixed = GUEST.iter().chain(LINUX).map(|flag| (*flag).to_owned());
    let paths =
        [format!("--target={}", target_of(sysroot).display()), format!("--sysroot={}", sysroot.display())];
    fixed.chain(paths).collect()
}

/// Makes the `main` that rustc generates for tests call ndwasm's test runner.
pub fn test_runner(sysroot: &Path) -> String {
    format!("--extern=noprelude:test={}", libraries_of(sysroot).join(TEST_RUNNER).display())
}

fn is_for_host(option: &str, triple: Triple) -> bool {
    let link_arg = option.strip_prefix("link-arg=").or(option.strip_prefix("link-args="));
    // The Linux target's memory and stack are laid out as its libc and the host expect.
    let known = if triple == Triple::Linux { &["-L", "-l"] } else { WASM_LINK_ARGS };
    let is_wasm_feature =
        |it: &str| WASM_FEATURES.iter().any(|name| it.trim_start_matches('+').starts_with(name));
    HOST_OPTIONS.iter().any(|start| option.starts_with(start))
        || link_arg.is_some_and(|arg| !known.iter().any(|start| arg.starts_with(start)))
        || option.strip_prefix("target-feature=").is_some_and(|it| !it.split(',').all(is_wasm_feature))
}

/// Drops what is meant for the host, and a panic strategy, since the target's std has only one.
fn remove_host_options(args: &mut Arguments, triple: Triple) {
    let keeps_strategy = args.is_std();
    for flag in ["-C", "--codegen"] {
        args.remove(flag, |it| is_for_host(it, triple) || (it.starts_with("panic=") && !keeps_strategy));
    }
}

/// Turns the arguments that Cargo or a build script gave into those for `triple`.
pub fn adapt(args: &mut Arguments, triple: Triple, settings: &WrapperSettings) {
    remove_host_options(args, triple);
    match settings.sysroot.as_deref().filter(|_| triple == Triple::Linux) {
        Some(sysroot) => adapt_to_linux(args, sysroot, settings),
        None => {
            args.add(GUEST.iter().chain(WASI));
            args.add(if triple == Triple::WasiThreads { WASI_THREADS } else { &[] });
            args.add(if settings.unwind { WASI_UNWIND } else { &[] });
        }
    }
    if settings.purpose == Purpose::Sysroot {
        return make_reproducible(args, &settings.toolchain);
    }
    if args.is_std() {
        args.add(OPTIMISED.iter().chain(&["-Cdebuginfo=1"]));
    } else if !args.has("-C", "debuginfo=1") && !args.has("-C", "debuginfo=2") {
        args.add(["-Cdebuginfo=1"]);
    }
    if settings.purpose == Purpose::Audit {
        args.add(AUDIT.iter().chain(if is_selected_package() { KEEP_DEAD_CODE } else { &[] }));
    } else if args.crate_name() == "ndwasm_guest" {
        // The SDK runs after every step of a harness, and no finding points into it, so it can be optimised.
        args.add(["-Copt-level=3", "-Cdebug-assertions=off"]);
    } else if args.crate_name() == "libtest_mimic" {
        // An optimiser may inline the function that calls a test, and a hook needs that.
        args.add(["-Copt-level=0"]);
    }
}

fn adapt_to_linux(args: &mut Arguments, sysroot: &Path, settings: &WrapperSettings) {
    args.remove("--target", |_| true);
    args.add(linux(sysroot));
    let of_std = if args.is_std() { EXTRA_STD_CFGS } else { &[] };
    let name = args.crate_name().to_owned();
    for (_, cfg) in EXTRA_CFGS.iter().chain(of_std).filter(|(it, _)| *it == name) {
        args.add(["-Aexplicit_builtin_cfgs_in_flags", "--cfg", cfg]);
    }
    // These are for the `syscall` that the wrapper adds to that crate.
    let features = if name == "libc" { "fn_traits,unboxed_closures" } else { "" };
    args.add((!features.is_empty()).then(|| format!("-Zcrate-attr=feature({features})")));
    if settings.purpose == Purpose::Sysroot {
        return;
    }
    args.add(std::env::current_exe().map(|ndwasm| format!("-Clinker={}", ndwasm.display())));
    // A custom target needs `RUSTC_BOOTSTRAP`. A package must still see the compiler that it sees natively.
    if !settings.toolchain.allows_unstable(&name) {
        args.add([format!("-Zallow-features={features}")]);
    }
    if args.dependencies().all(|(name, _)| name != "test") {
        args.add([test_runner(sysroot)]);
    }
}

/// Makes a crate of the sysroot the same on every machine, whatever its profile and wherever its source lies.
fn make_reproducible(args: &mut Arguments, toolchain: &Toolchain) {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let package = format!("{}-{}", variable("CARGO_PKG_NAME"), variable("CARGO_PKG_VERSION"));
    let (directory, library) = (variable("CARGO_MANIFEST_DIR"), toolchain.std_source());
    let is_std = args.is_std();
    args.remove("-C", |it| {
        ["metadata=", "incremental=", "debuginfo="].iter().any(|name| it.starts_with(name))
    });
    args.add(OPTIMISED);
    // Without lines, code is known to be std's by its name. That would not do for the other crates.
    args.add(if is_std { ["-Cdebuginfo=0"] } else { ["-Cdebuginfo=1"] });
    args.add([
        format!("-Cmetadata=ndwasm-{}-{package}", if is_std { "std" } else { "libc" }),
        // Of the prefixes that match, the last one applies.
        format!("--remap-path-prefix={directory}=/rust/deps/{package}"),
        format!("--remap-path-prefix={}=/rustc/{}/library", library.display(), toolchain.commit),
    ]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_options_for_the_host_are_dropped() {
        let kept = "--cfg mine -C opt-level=2 -Ctarget-feature=+simd128 -Clink-arg=-lm";
        let dropped = "-C target-cpu=native -Clink-arg=-fuse-ld=mold --codegen linker=clang -C panic=abort \
                       -Ctarget-feature=+bmi2,+simd128 -C linker-plugin-lto -Clink-arg=-zstack-size=1";
        let mut args = Arguments::of(&format!("{dropped} {kept}"));
        remove_host_options(&mut args, Triple::Linux);
        assert_eq!(args, Arguments::of(kept));
    }
}
