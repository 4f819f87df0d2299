//! Lists the tests of a Rust test binary.
//!
//! libtest itself is asked, so that its options select as they do natively. On WASI, the descriptors that were read
//! from the module are used only if every one agrees with what libtest says.

use super::args::LibtestArgs;
use super::descriptors::Descriptor;
use super::driver::TestBinary;
use super::facade::{self, protocol};
use crate::wasm::module::source::symbols::Place;
use crate::wasm::runtime::{Listing, ListingSetup};
use crate::wasm::test::{Entry, ListingError, ShouldPanic, Test};
use ndwasm_kernel::HostError;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

/// The program's name is not that of its file, so that renaming the file changes no run.
const PROGRAM: &str = "test";

pub fn arguments(test: &Test, declared: &[String]) -> Option<Vec<String>> {
    match test.entry {
        Entry::Direct { .. } => {
            Some([PROGRAM.to_owned()].into_iter().chain(declared.iter().cloned()).collect())
        }
        Entry::Libtest => {
            let words =
                [PROGRAM, "--exact", "--nocapture", "--include-ignored", "--test-threads=1", &test.name];
            Some(words.map(str::to_owned).into())
        }
        Entry::Trial(ref words) => Some([&[PROGRAM.to_owned()], &words[..]].concat()),
        // rustdoc gives a doctest no arguments.
        Entry::Doctest { .. } | Entry::Compiled(_) => Some(vec![PROGRAM.to_owned()]),
        Entry::Command | Entry::Pattern(_) => None,
    }
}

/// The tests of a binary for the Linux target, which describes them itself.
pub fn described_tests(guest: &dyn Listing, args: &[String]) -> Result<Option<Vec<Test>>, ListingError> {
    let printed =
        guest.output([PROGRAM, protocol::DESCRIBE].map(str::to_owned).into(), ListingSetup::Isolated(&[]))?;
    let Some(descriptors) = printed.ok().and_then(|printed| facade::descriptors(&printed)) else {
        return Ok(None);
    };
    let names =
        |keep: fn(&&Descriptor) -> bool| descriptors.iter().filter(keep).map(|it| it.name.clone()).collect();
    selected(guest, args, names(|_| true), &names(|it| it.ignored), &descriptors).map(Some)
}

/// The tests of a binary for WASI. `None` if it holds libtest and yet lists nothing when asked, as a program with a `main`
/// of its own does.
pub fn tests(
    binary: &TestBinary,
    guest: &dyn Listing,
    args: &[String],
) -> Result<Option<Vec<Test>>, ListingError> {
    let Ok(all) = list(guest, &[])? else { return Ok(None) };
    let ignored = list(guest, &["--ignored"])?.unwrap_or_default();
    let not_panicking = list(guest, &["-Zunstable-options", "--exclude-should-panic"])?.unwrap_or_default();
    let agrees = |it: &Descriptor| {
        all.contains(&it.name)
            && it.ignored == ignored.contains(&it.name)
            && (it.should_panic == ShouldPanic::No) == not_panicking.contains(&it.name)
    };
    let are_trusted = binary.has_main && binary.descriptors.iter().all(agrees);
    selected(guest, args, all, &ignored, if are_trusted { &binary.descriptors } else { &[] }).map(Some)
}

/// Those of `all` tests that the arguments select. One without a descriptor is left to libtest.
fn selected(
    guest: &dyn Listing,
    args: &[String],
    all: BTreeSet<String>,
    ignored: &BTreeSet<String>,
    descriptors: &[Descriptor],
) -> Result<Vec<Test>, ListingError> {
    let args = LibtestArgs::of(args);
    let selected = match &args.selecting()[..] {
        [] => all,
        words => list(guest, &Vec::from_iter(words.iter().map(String::as_str)))?
            .map_err(ListingError::Arguments)?,
    };
    let runs_ignored = args.has(&["--ignored", "--include-ignored"]);
    let by_name: HashMap<_, _> = descriptors.iter().map(|it| (&it.name, it)).collect();
    let test = |name: String| {
        let descriptor = by_name.get(&name);
        let direct = descriptor
            .and_then(|it| Some(Entry::Direct { slot: it.slot?, should_panic: it.should_panic.clone() }));
        let reason = || descriptor.and_then(|it| it.ignore_message.clone()).unwrap_or_default();
        let place = |(file, line, column): (String, u32, u32)| Place {
            path: PathBuf::from(&file),
            file,
            line,
            column: Some(column),
        };
        Test {
            entry: direct.unwrap_or(Entry::Libtest),
            ignored: (ignored.contains(&name) && !runs_ignored).then(reason),
            declared: descriptor.map(|it| place(it.declared.clone())),
            name,
            ..Test::command()
        }
    };
    Ok(selected.into_iter().map(test).collect())
}

/// The names that libtest lists with these options, or its complaint.
fn list(guest: &dyn Listing, options: &[&str]) -> Result<Result<BTreeSet<String>, String>, HostError> {
    let args = [PROGRAM, "--list"].iter().chain(options).map(|arg| (*arg).to_owned()).collect();
    // The listing must not depend on the limits and variables that are meant for the tests. With this one variable libtest
    // accepts its unstable options.
    let output = guest.output(args, ListingSetup::Isolated(&[("RUSTC_BOOTSTRAP", "1")]))?;
    Ok(output.map(|stdout| {
        let names = stdout
            .lines()
            .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
        names.map(str::to_owned).collect()
    }))
}
