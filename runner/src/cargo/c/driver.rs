//! One call of the C or C++ compiler by a build script.

use super::clang::{self, Clang, NoCompiler};
use super::lost;
use super::musl::Musl;
use super::options::Options;
use super::tools::{self, Tool};
use crate::cargo::loss::{Cause, objects};
use crate::cargo::sysroot::SysrootError;
use crate::cargo::wrapper::settings::WrapperSettings;
use crate::platform;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

/// To its source, the target is one more Linux.
const MACROS: &[&str] = &["-D__linux__", "-D__linux", "-D__gnu_linux__", "-D__unix__", "-D__unix"];
/// GCC only warns of these, and so did clang before release 16.
const LENIENT: &[&str] = &[
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];
/// There is no C++ library, which exceptions and type information would need.
const CPP: &[&str] = &["-D_GNU_SOURCE", "-fno-exceptions", "-fno-rtti"];
const ASSEMBLY: &[&str] = &["s", "S", "sx", "asm"];

/// Why a call gave no object, or no answer.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error(transparent)]
    NoCompiler(#[from] NoCompiler),
    /// This may pass, as when a download has failed.
    #[error("the C library musl is not there, since {0}")]
    NoLibrary(String),
    #[error("`{}` is assembly", .0.display())]
    Assembly(PathBuf),
    /// With all that the compiler printed.
    #[error("{0}")]
    Rejected(String),
    #[error("it compiles for WebAssembly, and links no programs")]
    Links,
    /// This and the next say nothing about the source.
    #[error("the C compiler was killed")]
    Killed(ExitStatus),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl CompileError {
    /// What the package loses through it. An error that says nothing about the source loses nothing.
    fn cause(&self) -> Option<Cause> {
        match self {
            CompileError::NoCompiler(why) => Some(Cause::NoCompiler(why.to_string())),
            CompileError::NoLibrary(why) => Some(Cause::NoCLibrary(why.clone())),
            CompileError::Assembly(file) => Some(Cause::Assembly(file.file_name()?.display().to_string())),
            CompileError::Rejected(said) => Some(lost::rejected(said)),
            CompileError::Links => Some(Cause::Program),
            CompileError::Killed(_) | CompileError::Io(_) => None,
        }
    }
}

pub fn run(settings: &WrapperSettings, tool: Tool, words: &[String]) -> io::Result<ExitCode> {
    let directory = env::current_dir()?;
    let options = Options::read(words, &directory);
    // So a script that probes for such an option learns that it is not supported.
    for option in &options.for_processor {
        writeln!(io::stderr(), "warning: `{option}` has no meaning for WebAssembly")?;
    }
    let call = Call { settings, tool, options: &options, directory: &directory };
    let or_lose = |source: Option<&PathBuf>, error: CompileError| match source.zip(error.cause()) {
        Some((source, cause)) if lost::stand_in(words, &options, source, cause.clone())? => Ok(()),
        _ => Err(error),
    };
    let result = if options.is_question() {
        call.answer().or_else(|error| or_lose(options.inputs.first(), error))
    } else if options.compiles {
        options.inputs.iter().try_for_each(|source| {
            call.compile(source, &options.object_of(source)).or_else(|error| or_lose(Some(source), error))
        })
    } else {
        or_lose(options.inputs.first(), CompileError::Links)
    };
    match result {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(CompileError::Killed(status)) => settings.report_killed("the C compiler", status),
        Err(CompileError::Rejected(said)) => {
            io::stderr().write_all(said.as_bytes()).map(|()| ExitCode::FAILURE)
        }
        Err(error) => Err(io::Error::other(error)),
    }
}

struct Call<'a> {
    settings: &'a WrapperSettings,
    tool: Tool,
    options: &'a Options,
    /// The working directory.
    directory: &'a Path,
}

impl Call<'_> {
    fn answer(&self) -> Result<(), CompileError> {
        let clang = Clang::find(&self.settings.toolchain)?;
        let mut command = clang.command();
        self.add_options(&mut command, &clang, &self.musl(&clang)?);
        command.args(self.options.output.iter().flat_map(|output| [Path::new("-o"), output]));
        finish(command.args(&self.options.inputs))
    }

    fn compile(&self, source: &Path, object: &Path) -> Result<(), CompileError> {
        if source.extension().is_some_and(|it| ASSEMBLY.iter().any(|extension| it == *extension)) {
            let is_blank = Clang::find(&self.settings.toolchain).is_ok_and(|clang| {
                let mut preprocessor = clang.command();
                preprocessor.args(MACROS).args(&self.options.kept);
                lost::is_blank(preprocessor, source)
            });
            let empty = is_blank.then(objects::empty).ok_or(CompileError::Assembly(source.to_owned()))?;
            return Ok(fs::write(object, empty)?);
        }
        let clang = Clang::find(&self.settings.toolchain)?;
        let (mut command, bitcode) = (clang.compile(), object.with_added_extension("bc"));
        let musl = self.musl(&clang)?;
        self.add_options(&mut command, &clang, &musl);
        self.add_line_tables(&mut command, &clang, &musl);
        let source = if source == Path::new("-") { source.to_owned() } else { self.directory.join(source) };
        finish(command.arg("-o").arg(&bitcode).arg(source))?;
        let mut generate = clang::generate(&self.settings.toolchain, self.options.is_optimised(), object);
        let generated = finish(generate.arg(&bitcode));
        fs::remove_file(bitcode)?;
        generated
    }

    fn musl(&self, clang: &Clang) -> Result<Musl, CompileError> {
        Musl::provide(self.settings, clang).map_err(|error| match error {
            SysrootError::Fatal(error) => io::Error::other(error).into(),
            other => CompileError::NoLibrary(other.to_string()),
        })
    }

    fn add_options(&self, command: &mut Command, clang: &Clang, musl: &Musl) {
        let is_cpp = |input: &PathBuf| input.extension().is_some_and(|it| it != "c" && it != "h");
        command.args(MACROS).args(LENIENT).args(&self.options.kept);
        if self.tool == Tool::Cpp && self.options.inputs.iter().any(is_cpp) {
            command.args(CPP);
        } else if self.tool == Tool::Cpp && !self.options.inputs.is_empty() {
            // As `c++` does, this takes a C file for C++.
            command.args(CPP).arg("-xc++");
        }
        command.args(musl.headers(&clang.headers).iter().flat_map(|it| [Path::new("-isystem"), it]));
    }

    /// Sites are lines, whatever the profile says about debug information. Whose code a line is goes by its path.
    fn add_line_tables(&self, command: &mut Command, clang: &Clang, musl: &Musl) {
        // rustc runs in the root of the workspace, and so reports name Rust's files from there.
        let root = self.settings.c.workspace.as_deref().filter(|root| self.directory.starts_with(root));
        command.args(["-gline-tables-only", "-gdwarf-4"]);
        command.arg(format!("-fdebug-compilation-dir={}", root.unwrap_or(self.directory).display()));
        // Paths were made absolute for that, which `__FILE__` must not show.
        command.arg(format!("-fmacro-prefix-map={}/=", self.directory.display()));
        let mut hide = |directory: &Path, shown: &str| {
            command.arg(format!("-fdebug-prefix-map={}={shown}", directory.display()));
        };
        hide(&clang.headers, "/rustc/clang");
        hide(&musl.directory, "/rustc/musl");
        // What a dependency generates lies in the user's target directory.
        if let (true, Some(output)) = (tools::is_package_downloaded(), env::var_os("OUT_DIR")) {
            let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
            hide(output.as_ref(), &format!("/rust/deps/{package}/out"));
        }
    }
}

/// Runs a step, and passes its warnings on.
fn finish(command: &mut Command) -> Result<(), CompileError> {
    let inherit = std::process::Stdio::inherit;
    let output = command.stdin(inherit()).stdout(inherit()).output()?;
    if output.status.success() {
        Ok(io::stderr().write_all(&output.stderr)?)
    } else if platform::was_killed(output.status) {
        Err(CompileError::Killed(output.status))
    } else {
        Err(CompileError::Rejected(String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}
