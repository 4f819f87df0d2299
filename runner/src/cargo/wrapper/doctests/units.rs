//! Runs rustc on generated crates, and keeps what it makes for as long as nothing that went into it changes.

use crate::cargo::loss::linking::Linking;
use crate::cargo::wrapper::arguments::Arguments;
use crate::cargo::wrapper::compile::{adapted, command, of_dependency};
use crate::cargo::wrapper::dep_info::DepInfo;
use crate::cargo::wrapper::placeholder::{errors_of, is_killed_linker, summary};
use crate::cargo::wrapper::settings::WrapperSettings;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};
use std::sync::{Mutex, Once, PoisonError};

/// The options that rustdoc passes on to the compiler of a doctest.
const PASSED_ON: [&str; 8] = ["--cfg", "--check-cfg", "-L", "--extern", "-C", "--codegen", "-Z", "--target"];

/// What ends the whole build.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the compiler was killed")]
    Killed(ExitStatus),
}

/// The file that a compiler has made, or its first error.
pub type Made = Result<PathBuf, String>;

/// One crate.
pub struct Unit<'a> {
    pub source: &'a str,
    /// The file that the source is to count as.
    pub file: &'a str,
    pub options: Vec<String>,
    /// The name of the file that these options make.
    pub output: &'a str,
    /// Whether an error is a result like any other. If not, the crate is tried again on each call, as Cargo's are.
    pub may_fail: bool,
    /// Whether a lint that the crate denies is an error.
    pub has_lints: bool,
}

/// The crates that are built for one library. Each has a directory, named by a digest of all that Cargo has given.
pub struct Units {
    settings: WrapperSettings,
    common: Arguments,
    directory: PathBuf,
    used: Mutex<BTreeSet<PathBuf>>,
    progress: Once,
    /// Cargo has released its own lock by the time that it runs rustdoc.
    _lock: File,
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

/// The first error of a compiler that has failed.
pub fn error_of(args: &Arguments, output: &Output) -> Result<String, Fault> {
    let errors = errors_of(output);
    match errors.first() {
        _ if crate::platform::was_killed(output.status) => Err(Fault::Killed(output.status)),
        Some(error) if is_killed_linker(error) => Err(Fault::Killed(output.status)),
        Some(error) => Ok(of_dependency(args, &errors).map_or_else(|| summary(error), |it| it.reason())),
        None => Ok(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned()),
    }
}

impl Units {
    /// `given` are rustdoc's arguments. The directory for these is made in `parent`.
    pub fn open(settings: &WrapperSettings, given: &Arguments, parent: &Path) -> io::Result<Units> {
        let mut common = Arguments::default();
        for flag in PASSED_ON {
            common.add(given.values(flag).flat_map(|value| [flag, value]));
        }
        common.add(given.values("--doctest-build-arg"));
        common.add(["--crate-name=rust_out", "-Ccodegen-units=1", "--error-format=json"]);

        let name = format!("{}-{}", given.crate_name(), digest(&format!("{common:?}")));
        let directory = parent.join(name);
        fs::create_dir_all(&directory)?;
        let lock = File::create(directory.with_extension("lock"))?;
        lock.lock()?;
        // Natively no wrapper sees a doctest.
        let settings =
            WrapperSettings { inner: None, toolchain: settings.toolchain.pinned(), ..settings.clone() };
        Ok(Units { settings, common, directory, used: Mutex::default(), progress: Once::new(), _lock: lock })
    }

    pub fn build(&self, unit: &Unit) -> Result<Made, Fault> {
        let mut args = self.common.clone();
        args.add(&unit.options);
        let (mut args, _) = adapted(&self.settings, &args)?;
        args.remove("--cap-lints", |_| unit.has_lints);
        let state = |(_, file): (_, &Path)| file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let dependencies = Vec::from_iter(args.dependencies().map(state));
        let inputs = (&args, unit.file, unit.source, dependencies, &self.settings.toolchain.version);
        let directory = self.directory.join(digest(&format!("{inputs:?}")));
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(directory.clone());
        let (output, record) = (directory.join(unit.output), directory.join("result.json"));

        let kept =
            fs::read(&record).ok().and_then(|it| serde_json::from_slice::<Result<(), String>>(&it).ok());
        // The linker removes the list of sources if the program is to be linked again.
        let sources = directory.join("rust_out.d");
        let is_usable = |kept: &Result<(), String>| {
            if kept.is_ok() { output.is_file() && sources.is_file() } else { unit.may_fail }
        };
        let is_fresh = || DepInfo::read(&sources).is_older_than(&record);
        if let Some(kept) = kept.filter(|kept| is_usable(kept) && is_fresh()) {
            return Ok(kept.map(|()| output));
        }

        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        self.progress.call_once(|| _ = writeln!(io::stderr(), "   Compiling the doctests of {package}"));
        _ = fs::remove_dir_all(&directory);
        fs::create_dir_all(&directory)?;
        args.add(["--out-dir", &directory.to_string_lossy()]);
        let sysroot = self.settings.sysroot.as_ref();
        let mut linking = sysroot.map(|sysroot| Linking::begin(&mut args, sysroot)).transpose()?;
        let mut ended = self.compile(unit, &args)?;
        while linking.as_mut().map_or(Ok(false), |linking| linking.mend(&mut args, &errors_of(&ended)))? {
            ended = self.compile(unit, &args)?;
        }
        let result = if ended.status.success() { Ok(()) } else { Err(error_of(&args, &ended)?) };
        linking.filter(|_| output.is_file()).map(Linking::finish).transpose()?;
        fs::write(record, serde_json::to_vec(&result).map_err(io::Error::from)?)?;
        Ok(result.map(|()| output))
    }

    fn compile(&self, unit: &Unit, args: &Arguments) -> io::Result<Output> {
        let mut rustc = command(&self.settings, &self.settings.toolchain.rustc, args);
        // This is how rustdoc has standard input count as a file, for `include_str!` too.
        rustc.arg("-").envs([("UNSTABLE_RUSTDOC_TEST_PATH", unit.file), ("UNSTABLE_RUSTDOC_TEST_LINE", "0")]);
        let mut child = rustc.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        // If it has not read its input, its own error says why.
        _ = child.stdin.take().map(|mut stdin| stdin.write_all(unit.source.as_bytes()));
        child.wait_with_output()
    }

    /// Removes what earlier calls have built and this one has not asked for.
    pub fn remove_unused(self) -> io::Result<()> {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        let entries = self.directory.read_dir()?.flatten().map(|entry| entry.path());
        entries.filter(|path| !used.contains(path)).try_for_each(fs::remove_dir_all)
    }
}
