//! Gets one crate through rustc without the native code that it lacks, and writes into a program why that is missing.

use super::blame::Suspects;
use super::cause::{Cause, Loss, with_advice};
use super::record::{CrateRecord, ScriptRecord};
use super::{libraries, objects};
use crate::cargo::wrapper::arguments::Arguments;
use crate::cargo::wrapper::dep_info::DepInfo;
use crate::wasm::{Missing, undefined_functions};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The words before a name in the linker's and rustc's errors, which have no other form.
const NO_LIBRARY: [&str; 2] = ["unable to find library -l", "could not find native static library `"];
pub(in crate::cargo) const NO_DATA: &str = "undefined symbol: ";

/// One crate for the Linux target, while it is compiled.
pub struct Linking {
    record: CrateRecord,
    output: PathBuf,
    is_program: bool,
    /// rustc's list of the crate's sources.
    sources: PathBuf,
    /// The directory for the libraries and the object that stand in for missing ones.
    stand_ins: PathBuf,
    libraries: BTreeSet<String>,
    data: BTreeSet<String>,
}

impl Linking {
    /// Takes the missing libraries out of `args`.
    pub fn begin(args: &mut Arguments, sysroot: &Path) -> io::Result<Linking> {
        let script = env::var_os("OUT_DIR").map(|it| ScriptRecord::read(it.as_ref())).unwrap_or_default();
        let mut record = CrateRecord {
            package: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            dependencies: args.dependencies().map(|(_, file)| file.to_owned()).collect(),
            losses: script.losses,
            links_cpp: false,
        };
        let is_of_cmake = record.losses.iter().any(|loss| loss.cause == Cause::CMake);
        for cause in libraries::remove_missing(args, sysroot) {
            record.links_cpp |= cause == Cause::CppLibrary;
            record.losses.extend((cause != Cause::CppLibrary && !is_of_cmake).then(|| Loss::own(cause)));
        }
        let output = args.outputs().swap_remove(0);
        record.write(&output)?;
        Ok(Linking {
            is_program: output == args.output_of("bin")
                && args.values("--emit").any(|it| it.contains("link")),
            sources: args.output("", ".d"),
            stand_ins: args.output("", ".stand-ins"),
            libraries: BTreeSet::new(),
            data: BTreeSet::new(),
            record,
            output,
        })
    }

    fn suspects(&self) -> Suspects {
        Suspects::of(&self.record, DepInfo::read(&self.sources).files, &self.libraries)
    }

    /// Adds to `args` what stands in for the libraries and variables that the errors miss, and says whether there were any.
    /// A `#[link]` in the source shows only so.
    pub fn mend(&mut self, args: &mut Arguments, errors: &[Diagnostic]) -> io::Result<bool> {
        let messages = errors.iter().flat_map(|error| error.children.iter().chain([error]));
        let lines = Vec::from_iter(messages.flat_map(|it| it.message.lines()));
        let names_after = |words: &'static str| {
            lines
                .iter()
                .filter_map(move |line| Some(line.split_once(words)?.1.split('`').next()?.trim().to_owned()))
        };
        let before = (self.libraries.len(), self.data.len());
        let libraries = NO_LIBRARY.into_iter().flat_map(names_after);
        self.libraries.extend(libraries.filter(|name| !name.contains(std::path::is_separator)));
        let undefined = BTreeSet::from_iter(names_after(NO_DATA));
        if !undefined.is_empty() {
            // Any other is an error of the package's own, or one that the linker should have defined.
            let suspects = self.suspects();
            self.data.extend(undefined.into_iter().filter(|name| suspects.blame(name).is_some()));
        }
        if before == (self.libraries.len(), self.data.len()) {
            return Ok(false);
        }
        fs::create_dir_all(&self.stand_ins)?;
        for name in &self.libraries {
            let file = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
            fs::write(self.stand_ins.join(file), "!<arch>\n")?;
        }
        if before == (0, 0) {
            args.add([format!("-Lnative={}", self.stand_ins.display())]);
        }
        if !self.data.is_empty() {
            let object = self.stand_ins.join("data.o");
            fs::write(&object, objects::out_of_reach(&self.data))?;
            args.add((before.1 == 0).then(|| format!("-Clink-arg={}", object.display())));
        }
        Ok(true)
    }

    /// To be called once rustc has succeeded. Gives the notes on what this crate has lost.
    pub fn finish(mut self) -> io::Result<Vec<String>> {
        _ = fs::remove_dir_all(&self.stand_ins);
        if self.is_program {
            self.explain_in_program()?;
        } else {
            let causes = self.libraries.iter().filter_map(|name| libraries::cause_of(name));
            self.record.losses.extend(causes.map(Loss::own));
        }
        self.record.write(&self.output)?;
        Ok(self.record.losses.iter().map(Loss::note).collect())
    }

    fn explain_in_program(&mut self) -> io::Result<()> {
        let suspects = self.suspects();
        if suspects.is_empty() {
            return Ok(());
        }
        let (mut module, mut missing) = (fs::read(&self.output)?, Missing::default());
        let mut reason = |name: &String| {
            let loss = suspects.blame(name)?;
            // Only a missing symbol shows that these libraries were needed.
            if !self.record.losses.contains(loss) {
                self.record.losses.push(loss.clone());
            }
            Some((name.clone(), loss.reason()))
        };
        missing
            .functions
            .extend(undefined_functions(&module).map_err(io::Error::other)?.iter().filter_map(&mut reason));
        missing.data.extend(self.data.iter().filter_map(reason));
        if !self.data.is_empty() {
            objects::trap_on_addresses(&mut module).map_err(io::Error::other)?;
        }
        missing.append_to(&mut module)?;
        fs::write(&self.output, module)
    }

    /// The crate's `error`, with the losses that may be behind it, such as a file that its build script never wrote.
    pub fn advise(&self, error: &str, diagnostic: &Diagnostic) -> String {
        let lines = diagnostic.spans.iter().flat_map(|span| &span.text);
        let is_assembly = lines.into_iter().any(|line| line.text.contains("asm!"))
            || diagnostic.message.contains("inline asm")
            || diagnostic.message.contains("invalid register");
        match is_assembly {
            true => with_advice(error, [&Loss::own(Cause::InlineAssembly)]),
            false => with_advice(error, &self.record.losses),
        }
    }
}
