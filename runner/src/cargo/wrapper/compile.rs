//! One call of rustc or rustdoc.

use super::arguments::{Arguments, is_selected_package};
use super::placeholder::{self, Failure};
use super::settings::{Purpose, SETTINGS_VARIABLE, WrapperSettings};
use super::{dep_info, flags, patches, script};
use crate::cargo::loss::linking::Linking;
use crate::report::text;
use cargo_metadata::diagnostic::Diagnostic;
use ndwasm_model::Triple;
use std::collections::HashSet;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

/// A shell exits with this plus the signal's number if its command was killed. The user's own wrapper may be a shell
/// script.
const SIGNALLED: i32 = 128;
/// rustc's codes for a dependency that it cannot load.
const UNLOADABLE: [&str; 3] = ["E0460", "E0463", "E0786"];

pub fn command(settings: &WrapperSettings, program: &Path, args: &Arguments) -> Command {
    let mut command = Command::new(settings.inner.as_deref().unwrap_or(program));
    command.args(settings.inner.is_some().then_some(program)).args(&args.0).env_remove(SETTINGS_VARIABLE);
    if args.triple() == Some(Triple::Linux) {
        command.env("RUSTC_BOOTSTRAP", "1");
        crate::cargo::c::linker::inform(&mut command, settings);
    }
    command
}

/// Answers a question about the compiler, from Cargo or from a build script. Lints stay, since a probe may rely on them.
pub fn probe(settings: &WrapperSettings, rustc: &Path, given: &Arguments) -> io::Result<ExitCode> {
    let mut args = given.clone();
    if let Some(triple) = args.triple().filter(|it| *it == Triple::Linux || !settings.is_in_build_script) {
        flags::adapt(&mut args, triple, settings);
    }
    let status = command(settings, rustc, &args).status()?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// Does what Cargo asks of rustc.
pub fn compile(settings: &WrapperSettings, rustc: &Path, given: &Arguments) -> io::Result<ExitCode> {
    if !given.is_build() {
        return probe(settings, rustc, given);
    }
    let may_be_replaced = match settings.purpose {
        Purpose::Check | Purpose::Audit => !given.is_std(),
        Purpose::Forward => !is_selected_package(),
        Purpose::Sysroot => false,
    };
    let sources = given.output("", ".d");
    _ = fs::remove_file(&sources);
    let (failure, is_lasting) = if let Some(failure) = script::failure().or_else(|| outdated_sdk(given)) {
        // The script runs again when it might succeed, and Cargo then compiles this again too.
        fs::write(&sources, format!("{}:\n", given.crate_name()))?;
        if !may_be_replaced {
            writeln!(io::stderr(), "error: {}", failure.reason())?;
        }
        (Some(failure), true)
    } else {
        let (mut args, left_out) = adapted(settings, given)?;
        let is_for_linux = given.triple() == Some(Triple::Linux) && settings.purpose != Purpose::Sysroot;
        let sysroot = settings.sysroot.as_ref().filter(|_| is_for_linux);
        let mut linking = sysroot.map(|sysroot| Linking::begin(&mut args, sysroot)).transpose()?;
        let (status, errors) = run_until_linked(settings, rustc, &mut args, linking.as_mut())?;
        match errors.first() {
            _ if status.success() => {
                left_out.iter().try_for_each(|output| fs::write(output, ""))?;
                let notes = linking.map(Linking::finish).transpose()?.unwrap_or_default();
                // The user's own Cargo command has no report, but repeats these lines on every call.
                if settings.purpose == Purpose::Forward && given.values("--crate-type").any(|it| it != "bin")
                {
                    notes
                        .iter()
                        .try_for_each(|note| writeln!(io::stderr(), "warning: {}", text::inline(note)))?;
                }
                (None, true)
            }
            Some(error) if status.code().is_some_and(|code| code <= SIGNALLED) => {
                if placeholder::is_killed_linker(error) {
                    return settings.report_killed("the linker", status);
                }
                let failure = of_dependency(given, &errors);
                // An error that is at no place in the source may be a passing one, such as a full disk.
                let is_lasting = given.is_downloaded() && !error.spans.is_empty();
                let summary = placeholder::summary(error);
                let summary = linking.map(|it| it.advise(&summary, error)).unwrap_or(summary);
                (Some(failure.unwrap_or_else(|| Failure::own(summary))), is_lasting)
            }
            _ => return settings.report_killed("the compiler", status),
        }
    };
    match failure {
        Some(_) if !may_be_replaced => return Ok(ExitCode::FAILURE),
        Some(failure) => {
            given.outputs().iter().try_for_each(|output| failure.write(output))?;
            dep_info::schedule_retry(&sources, is_lasting && !is_selected_package())?;
        }
        None => {}
    }
    if given.is_build_script() && settings.purpose != Purpose::Sysroot {
        script::intercept(given)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// An SDK from before the Linux target would compile there as it does natively, and then compare and mark nothing.
fn outdated_sdk(args: &Arguments) -> Option<Failure> {
    (args.triple() == Some(Triple::Linux) && args.crate_name() == "ndwasm_guest").then_some(())?;
    let host =
        fs::read_to_string(Path::new(&std::env::var_os("CARGO_MANIFEST_DIR")?).join("src/host.rs")).ok()?;
    let advice = "it is older than the Linux target; update it, or pass `--target wasm32-wasip1-threads`";
    (!host.contains(r#"target_arch = "wasm64""#)).then(|| Failure::own(advice.to_owned()))
}

/// The arguments to build a crate with, and the outputs that Cargo expects and these do not make.
pub fn adapted(settings: &WrapperSettings, given: &Arguments) -> io::Result<(Arguments, Vec<PathBuf>)> {
    let mut args = given.clone();
    args.cap_lints();
    let Some(triple) = given.triple() else { return Ok((args, Vec::new())) };
    flags::adapt(&mut args, triple, settings);
    if let (Some(sysroot), Triple::Linux) = (&settings.sysroot, triple) {
        patches::apply(&mut args, sysroot)?;
    }
    // No test can use a library that is for other languages, and it may well not link.
    let is_foreign = |crate_type: &str| matches!(crate_type, "cdylib" | "staticlib");
    let left_out = Vec::from_iter(given.values("--crate-type").filter(|it| is_foreign(it)));
    args.remove("--crate-type", is_foreign);
    if !left_out.is_empty() && args.values("--crate-type").next().is_none() {
        args.add(["--crate-type=rlib"]);
    }
    Ok((args, left_out.into_iter().map(|it| given.output_of(it)).collect()))
}

/// Runs rustc, and again for as long as `linking` can mend its errors. Returns the last errors.
fn run_until_linked(
    settings: &WrapperSettings,
    rustc: &Path,
    args: &mut Arguments,
    mut linking: Option<&mut Linking>,
) -> io::Result<(ExitStatus, Vec<Diagnostic>)> {
    let mut earlier = HashSet::new();
    loop {
        let mut child = command(settings, rustc, args).stderr(Stdio::piped()).spawn()?;
        let (mut errors, mut passed_on, mut held_back) = (Vec::new(), Vec::new(), Vec::new());
        for line in child.stderr.take().into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n')) {
            let line = [&line?, &b"\n"[..]].concat();
            let diagnostic = serde_json::from_slice::<Diagnostic>(&line).ok();
            errors.extend(diagnostic.filter(placeholder::is_error));
            if !errors.is_empty() {
                held_back.extend(line);
            } else if !earlier.contains(&line) {
                // Cargo starts on dependent crates as soon as it reads that this one's metadata is ready, and must
                // read that only once.
                io::stderr().write_all(&line)?;
                passed_on.push(line);
            }
        }
        let status = child.wait()?;
        if !linking.as_mut().map_or(Ok(false), |linking| linking.mend(args, &errors))? {
            return io::stderr().write_all(&held_back).map(|()| (status, errors));
        }
        earlier.extend(passed_on);
    }
}

/// The failure of a dependency, if one of the errors is that rustc could not load its placeholder.
pub fn of_dependency(args: &Arguments, errors: &[Diagnostic]) -> Option<Failure> {
    let unloadable =
        errors.iter().filter(|it| it.code.as_ref().is_some_and(|it| UNLOADABLE.contains(&&*it.code)));
    let mut named = unloadable.flat_map(|error| {
        args.dependencies().filter(|(name, _)| error.message.contains(&format!("`{name}`")))
    });
    named.find_map(|(_, file)| Failure::read(file)).map(Failure::inherited)
}
