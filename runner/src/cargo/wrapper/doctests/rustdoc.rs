//! Does what Cargo asks of `rustdoc --test`, up to running the doctests.

use super::extract::{self, Doctest};
use super::locate::Sources;
use super::units::{Fault, Made, Unit, Units, error_of};
use super::{bundle, program};
use crate::cargo::doctests::listing::{ListedDoctest, ListedModule, Listing, Status};
use crate::cargo::wrapper::arguments::Arguments;
use crate::cargo::wrapper::compile::command;
use crate::cargo::wrapper::dep_info::DepInfo;
use crate::cargo::wrapper::flags;
use crate::cargo::wrapper::placeholder::Failure;
use crate::cargo::wrapper::settings::WrapperSettings;
use ndwasm_model::Triple;
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A module takes libraries until they are this large together. Each has its own copies of generic code, so without a
/// bound the doctests of a large crate would make a module that takes gigabytes to compile, even for one replay.
const MOST_BUNDLED: u64 = 48 << 20;

/// Builds the doctests, and prints their [`Listing`].
pub fn build(settings: &WrapperSettings, given: &Arguments) -> io::Result<ExitCode> {
    let modules = match modules(settings, given) {
        Ok(modules) => modules,
        Err(Fault::Io(error)) => return Err(error),
        Err(Fault::Killed(status)) => return settings.report_killed("the compiler", status),
    };
    let listing = Listing { package: variable("CARGO_PKG_NAME")?, modules };
    writeln!(io::stdout(), "{}", serde_json::to_string(&listing)?)?;
    Ok(ExitCode::SUCCESS)
}

fn variable(name: &str) -> io::Result<String> {
    std::env::var(name).map_err(|error| io::Error::other(format!("`{name}`: {error}")))
}

pub(super) fn modules(
    settings: &WrapperSettings,
    given: &Arguments,
) -> Result<Result<Vec<ListedModule>, String>, Fault> {
    let library = given.dependencies().find(|(name, _)| *name == given.crate_name()).map(|(_, file)| file);
    if let Some(failure) = library.and_then(Failure::read) {
        return Ok(Err(failure.reason()));
    }
    let doctests = match extract(settings, given)? {
        Ok(doctests) if !doctests.is_empty() => doctests,
        other => return Ok(other.map(|_| Vec::new())),
    };

    // Cargo gives no target for a procedural macro, but its doctests can be built for one unless they use other crates.
    let triple: Triple = variable("CARGO_BUILD_TARGET")?.parse().map_err(io::Error::other)?;
    let mut args = given.clone();
    args.add(given.triple().is_none().then(|| format!("--target={triple}")));
    let units = Units::open(settings, &args, &Path::new(&variable("CARGO_TARGET_DIR")?).join("doctests"))?;
    let builder = Builder { units, triple, edition: given.values("--edition").next().unwrap_or("2015") };

    let files = doctests.iter().map(|doctest| PathBuf::from(&doctest.file));
    let sources = Sources::read(files.chain(library.into_iter().flat_map(sources_of)));
    let crates = Vec::from_iter(doctests.iter().map(|doctest| Crate::of(doctest, &sources)));
    let modules = builder.modules(&crates)?;
    builder.units.remove_unused()?;
    Ok(modules)
}

/// The files that a library was compiled from, those of `include_str!` too.
fn sources_of(library: &Path) -> Vec<PathBuf> {
    let stem = library.file_stem().unwrap_or_default().to_string_lossy();
    DepInfo::read(&library.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem)))).files
}

fn extract(settings: &WrapperSettings, given: &Arguments) -> Result<Result<Vec<Doctest>, String>, Fault> {
    let mut args = given.clone();
    args.0.retain(|word| word != "--test");
    for flag in ["--color", "--error-format", "--json", "--test-runtool", "--test-runtool-arg"] {
        args.remove(flag, |_| true);
    }
    args.cap_lints();
    if let Some(triple) = given.triple() {
        flags::adapt(&mut args, triple, settings);
    }
    args.add(["--error-format=json", "-Zunstable-options", "--output-format=doctest"]);
    let plain = WrapperSettings { inner: None, ..settings.clone() };
    let output = command(&plain, &settings.toolchain.rustdoc, &args).env("RUSTC_BOOTSTRAP", "1").output()?;
    // A procedural macro may have printed before rustdoc did.
    let last_line = output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok(if output.status.success() { extract::parse(last_line) } else { Err(error_of(&args, &output)?) })
}

/// One doctest, ready to be compiled.
struct Crate<'a> {
    doctest: &'a Doctest,
    file: String,
    /// Where its code block opens.
    line: usize,
    source: String,
}

impl<'a> Crate<'a> {
    fn of(doctest: &'a Doctest, sources: &Sources) -> Crate<'a> {
        let located = sources.locate(doctest.file.as_ref(), doctest.line, &doctest.original_code);
        let line = located.lines.first().map_or(doctest.line, |first| first.line - 1).max(1);
        Crate { doctest, line, source: program::source(doctest, &located.lines), file: located.file }
    }

    fn listed(&self, status: Status) -> ListedDoctest {
        let line = self.line.try_into().unwrap_or(u32::MAX);
        let (name, lasting_name) = (self.doctest.name.clone(), self.doctest.lasting_name.clone());
        ListedDoctest { name, lasting_name, file: self.file.clone(), line, status }
    }

    fn running(&self, number: u32) -> ListedDoctest {
        self.listed(Status::Runs { number, should_panic: self.doctest.attributes.should_panic })
    }
}

/// What one doctest has been compiled to.
enum Compiled {
    /// It has yet to be linked.
    Library(PathBuf),
    Finished(Finished),
}

enum Finished {
    Program(PathBuf),
    /// There is nothing to run.
    Settled(Status),
}

struct Builder<'a> {
    units: Units,
    triple: Triple,
    /// The library's, which is the default for its doctests.
    edition: &'a str,
}

impl Builder<'_> {
    fn modules(&self, crates: &[Crate]) -> Result<Result<Vec<ListedModule>, String>, Fault> {
        let compiled = crates.par_iter().with_max_len(1).map(|it| self.compile(it));
        let (mut bundles, mut size) = (vec![Vec::new()], 0);
        let mut others = Vec::new();
        for (it, compiled) in crates.iter().zip(compiled.collect::<Result<Vec<_>, _>>()?) {
            let library = match compiled {
                Compiled::Library(library) => library,
                Compiled::Finished(finished) => {
                    others.push((it, finished));
                    continue;
                }
            };
            if size > MOST_BUNDLED {
                size = 0;
                bundles.push(Vec::new());
            }
            size += library.metadata()?.len();
            bundles.last_mut().into_iter().for_each(|bundle| bundle.push((it, library.clone())));
        }

        let mut modules = Vec::new();
        for bundle in bundles {
            match self.link(&Vec::from_iter(bundle.iter().map(|(_, library)| library)))? {
                Ok(path) => {
                    let doctests =
                        bundle.iter().zip(1..).map(|((it, _), number)| it.running(number)).collect();
                    modules.push(ListedModule { path, doctests });
                }
                // Two of them may use crates that cannot be in one program.
                Err(_) => {
                    let alone = bundle.par_iter().map(|(it, _)| Ok((*it, self.program(it)?)));
                    others.extend(alone.collect::<Result<Vec<_>, Fault>>()?);
                }
            }
        }
        // Those that have nothing to run still need a module, and one that runs nothing unless it is asked.
        if modules.is_empty() {
            match self.link(&[])? {
                Ok(path) => modules.push(ListedModule { path, doctests: Vec::new() }),
                Err(error) => return Ok(Err(error)),
            }
        }
        for (it, finished) in others {
            match finished {
                Finished::Settled(status) => modules[0].doctests.push(it.listed(status)),
                Finished::Program(path) => {
                    modules.push(ListedModule { path, doctests: vec![it.running(1)] });
                }
            }
        }
        modules.retain(|module| !module.doctests.is_empty());
        Ok(Ok(modules))
    }

    fn compile(&self, it: &Crate) -> Result<Compiled, Fault> {
        let attributes = &it.doctest.attributes;
        let settled = |status| Ok(Compiled::Finished(Finished::Settled(status)));
        if let Some(reason) = attributes.ignored_on(self.triple) {
            return settled(Status::Ignored(reason));
        }
        let ignored = |reason: &str| Status::Ignored(reason.to_owned());
        if attributes.compile_fail {
            let unit = Unit { may_fail: true, has_lints: true, ..self.unit(it) };
            return settled(match self.units.build(&unit)? {
                Ok(module) if bundle::has_undefined_function(&std::fs::read(&module)?) => Status::MayNotLink,
                Ok(_) => Status::Compiles,
                Err(_) => ignored("it is marked `compile_fail`, and does not compile"),
            });
        }
        if attributes.no_run {
            let made = self.units.build(&with(self.unit(it), "bin", "metadata", "librust_out.rmeta"))?;
            let status =
                made.map_or_else(Status::Unbuilt, |_| ignored("it is marked `no_run`, and compiles"));
            return settled(status);
        }
        if !attributes.standalone_crate && !attributes.test_harness {
            let source = it.source.clone() + &bundle::entry();
            let unit = Unit { source: &source, may_fail: true, ..self.unit(it) };
            // What fails as a library, as a `no_std` doctest does, may still be a program.
            match self.units.build(&with(unit, "rlib", "link", "librust_out.rlib"))? {
                Ok(library) if bundle::can_share(&library) => return Ok(Compiled::Library(library)),
                _ => {}
            }
        }
        self.program(it).map(Compiled::Finished)
    }

    fn program(&self, it: &Crate) -> Result<Finished, Fault> {
        let made = self.units.build(&self.unit(it))?;
        Ok(made.map_or_else(|error| Finished::Settled(Status::Unbuilt(error)), Finished::Program))
    }

    /// A doctest as a program of its own, which is how rustdoc builds it.
    fn unit<'a>(&self, it: &'a Crate) -> Unit<'a> {
        let Doctest { lasting_name, attributes, .. } = it.doctest;
        let mut unit =
            self.program_unit(&it.source, &it.file, attributes.edition.as_deref().unwrap_or(self.edition));
        // All have one crate name, and this keeps their symbols apart.
        unit.options.push(format!("-Cmetadata={}", &blake3::hash(lasting_name.as_bytes()).to_hex()[..16]));
        unit.options.extend(attributes.test_harness.then(|| "--test".to_owned()));
        unit
    }

    fn program_unit<'a>(&self, source: &'a str, file: &'a str, edition: &str) -> Unit<'a> {
        let options = vec![format!("--edition={edition}")];
        let output = if self.triple == Triple::Linux { "rust_out" } else { "rust_out.wasm" };
        with(Unit { source, file, options, output, may_fail: false, has_lints: false }, "bin", "link", output)
    }

    fn link(&self, libraries: &[&PathBuf]) -> Result<Made, Fault> {
        let (source, options) = bundle::main(libraries);
        // A path of the toolchain's keeps this `main` from counting as the user's code.
        let mut unit = self.program_unit(&source, "/rust/deps/ndwasm/doctests.rs", "2024");
        unit.options.extend(options);
        self.units.build(&unit)
    }
}

/// The same crate, compiled to another type or kind of output.
fn with<'a>(unit: Unit<'a>, crate_type: &str, emitted: &str, output: &'a str) -> Unit<'a> {
    let mut options = Arguments(unit.options);
    ["--crate-type", "--emit"].into_iter().for_each(|flag| options.remove(flag, |_| true));
    options.add([format!("--crate-type={crate_type}"), format!("--emit=dep-info,{emitted}")]);
    Unit { options: options.0, output, ..unit }
}
