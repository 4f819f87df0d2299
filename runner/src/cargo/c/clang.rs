//! Finds the machine's clang, on its own or inside zig, and makes objects for the target with it.
//!
//! clang only makes LLVM bitcode, and Rust's own linker generates the code from that. An older clang's code would not
//! link with Rust's: it has tables with 32-bit indices, and for `longjmp` an encoding of exceptions that wasmtime lacks.

use super::tools::chosen_compiler;
use crate::cargo::toolchain::Toolchain;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// The oldest release that is known to work.
const OLDEST: u32 = 14;

/// The features are those of `sysroot/wasm64-unknown-linux-musl.json`.
const TARGET: &[&str] = &[
    "--target=wasm64-unknown-unknown",
    "-matomics",
    "-mbulk-memory",
    "-mmutable-globals",
    "-msign-ext",
    "-mnontrapping-fptoint",
    "-mexception-handling",
    "-ftls-model=local-exec",
    "-nostdinc",
];
/// These turn `setjmp` and `longjmp` into WebAssembly's exceptions.
const CODE_GENERATION: [&str; 2] = ["-wasm-enable-sjlj", "-wasm-use-legacy-eh=false"];
/// The variables by which the host's headers would get in.
const HOST_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// Why there is no compiler.
#[derive(Debug, thiserror::Error)]
pub enum NoCompiler {
    #[error("there is no clang {OLDEST} or newer, and no zig, on `PATH`")]
    NotInstalled,
    #[error(
        "`CC_wasm64_unknown_linux_musl` is `{0}`, which does not run as clang {OLDEST} or newer, or as zig"
    )]
    Unusable(String),
}

#[derive(Debug)]
pub struct Clang {
    /// The program and its first arguments.
    words: Vec<String>,
    /// Tells one compiler from another.
    pub version: String,
    /// The directory of the compiler's own headers, such as `stdatomic.h`.
    pub headers: PathBuf,
    /// Whether it is newer than Rust's LLVM, which then cannot read its bitcode.
    generates_code: bool,
}

/// The commands to try, best first.
fn candidates() -> Vec<String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let files = env::split_paths(&path).filter_map(|it| it.read_dir().ok()).flatten().flatten();
    let release = |file: fs::DirEntry| file.file_name().to_str()?.strip_prefix("clang-")?.parse::<u32>().ok();
    let mut releases = Vec::from_iter(files.filter_map(release));
    releases.sort();
    let numbered = releases.into_iter().rev().map(|release| format!("clang-{release}"));
    // The second is the command of zig's package on PyPI.
    numbered.chain(["zig", "python-zig"].map(str::to_owned)).chain(env::var("CC")).collect()
}

fn answer(words: &[String], args: &[&str]) -> Option<String> {
    let mut command = Command::new(words.first()?);
    let output = command.args(&words[1..]).args(args).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Clang {
    pub fn find(toolchain: &Toolchain) -> Result<Clang, NoCompiler> {
        let of = |command: &str| Clang::of(command, toolchain);
        match chosen_compiler() {
            Some(command) => of(&command).ok_or(NoCompiler::Unusable(command)),
            None => of("clang")
                .or_else(|| candidates().iter().find_map(|it| of(it)))
                .ok_or(NoCompiler::NotInstalled),
        }
    }

    /// The compiler that `command` starts, if it is one that serves.
    fn of(command: &str, toolchain: &Toolchain) -> Option<Clang> {
        let mut words = match Path::new(command).is_file() {
            true => vec![command.to_owned()],
            false => command.split_whitespace().map(str::to_owned).collect(),
        };
        let is_zig = |word: &String| word.ends_with("zig") || word.ends_with("ziglang");
        let headers = if let Some(index) = words.iter().position(is_zig) {
            words.truncate(index + 1);
            // Some releases answer in JSON and some in ZON.
            let settings = answer(&words, &["env"])?;
            let library = settings.lines().find(|line| line.contains("lib_dir"))?.rsplit('"').nth(1)?;
            // `zig cc` would add a C library of its own choice.
            words.push("clang".to_owned());
            std::path::absolute(library).ok()?.join("include")
        } else {
            Path::new(answer(&words, &["-print-resource-dir"])?.trim()).join("include")
        };
        let macros = answer(&words, &[TARGET[0], "-E", "-dM", "-xc", "-"])?;
        let release: u32 =
            macros.lines().find_map(|it| it.strip_prefix("#define __clang_major__ "))?.parse().ok()?;
        let version = macros.lines().find(|it| it.contains("__clang_version__"))?.to_owned();
        let generates_code = toolchain.llvm_release().is_some_and(|of_rust| release > of_rust);
        (release >= OLDEST).then_some(Clang { words, version, headers, generates_code })
    }

    /// The compiler, set up for the target and with no headers.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(TARGET);
        for name in HOST_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    /// The same, for turning sources into the files that [`generate`] takes.
    pub fn compile(&self) -> Command {
        let mut command = self.command();
        match self.generates_code {
            true => command.args(CODE_GENERATION.iter().flat_map(|option| ["-mllvm", option])),
            false => command.arg("-emit-llvm"),
        };
        command.arg("-c");
        command
    }
}

/// The command that makes one object from files of [`Clang::compile`]. The caller adds those.
pub fn generate(toolchain: &Toolchain, is_optimised: bool, object: &Path) -> Command {
    let mut linker = Command::new(toolchain.linker());
    linker.args(["-flavor", "wasm", "-mwasm64", "--relocatable", "--lto-O0"]);
    linker.arg(if is_optimised { "--lto-CGO2" } else { "--lto-CGO0" });
    // clang infers this from the others.
    linker.args(["-mllvm", "-exception-model=wasm"]);
    linker.args(CODE_GENERATION.iter().flat_map(|option| ["-mllvm", option])).arg("-o").arg(object);
    linker
}
