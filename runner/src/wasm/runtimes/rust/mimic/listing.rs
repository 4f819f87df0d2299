//! Lists the trials of a program that holds libtest-mimic, and gives each the arguments that run it alone.

use crate::wasm::runtime::{Listing, ListingSetup};
use crate::wasm::runtimes::rust::libtest::args::LibtestArgs;
use crate::wasm::test::{Entry, ListingError, Test};
use ndwasm_kernel::HostError;
use std::collections::BTreeSet;

/// A filter that no trial matches.
const NO_NAME: &str = "(ndwasm: no such test)";

/// A listed name without the `[kind] ` that may come before it.
fn without_kind(listed: &str) -> &str {
    listed.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(listed, |(_, name)| name)
}

/// The names in what the program prints for `--list` and these options, or its complaint.
fn list(guest: &dyn Listing, options: &[&str]) -> Result<Result<BTreeSet<String>, String>, HostError> {
    let args = ["test", "--list"].iter().chain(options).map(|word| (*word).to_owned()).collect();
    // Its `main` makes the trials, often from files, so it needs all that the tests are given.
    Ok(guest.output(args, ListingSetup::AsForTests)?.map(|stdout| {
        let names = stdout.lines().filter_map(|it| it.strip_suffix(": test").or(it.strip_suffix(": bench")));
        names.map(str::to_owned).collect()
    }))
}

/// Whether a program that lists nothing does so because it gives the library no trial.
fn has_no_trial(guest: &dyn Listing) -> Result<bool, HostError> {
    let runs_none = |word: &str| {
        let output = guest.output(vec!["test".to_owned(), word.to_owned()], ListingSetup::AsForTests)?;
        Ok::<_, HostError>(
            output.is_ok_and(|it| it.contains("\nrunning 0 tests\n") && it.contains("; 0 filtered out")),
        )
    };
    Ok(!runs_none("--list")? && runs_none(NO_NAME)?)
}

/// The trials that these arguments select. `None` unless the program leaves its command line to the library. It does
/// if it lists some trial, and a filter selects that one and no other filter does.
pub fn trials(guest: &dyn Listing, args: &[String]) -> Result<Option<Vec<Test>>, ListingError> {
    let Ok(printed) = list(guest, &[])? else { return Ok(None) };
    if printed.is_empty() {
        return Ok(has_no_trial(guest)?.then(Vec::new));
    }
    let Ok(noise) = list(guest, &["--exact", "--", NO_NAME])? else { return Ok(None) };
    let all = &printed - &noise;
    let Some(sample) = all.iter().find(|name| without_kind(name) != *name).or(all.first()) else {
        return Ok(None);
    };
    let selects_sample = |filter: &str| {
        Ok::<_, HostError>(list(guest, &["--exact", "--", filter])?.is_ok_and(|names| names.contains(sample)))
    };
    // In early releases a filter cannot name the kind, so trials that differ only in that are one test.
    let has_kinds = selects_sample(sample)?;
    if !has_kinds && !selects_sample(without_kind(sample))? {
        return Ok(None);
    }
    let named = |listed: &BTreeSet<String>| {
        let names = listed.intersection(&all).map(|name| if has_kinds { name } else { without_kind(name) });
        BTreeSet::from_iter(names.map(str::to_owned))
    };

    let args = LibtestArgs::of(args);
    let ignored = named(&list(guest, &["--ignored"])?.unwrap_or_default());
    let selected = match &args.selecting()[..] {
        [] => named(&all),
        words => named(
            &list(guest, &Vec::from_iter(words.iter().map(String::as_str)))?
                .map_err(ListingError::Arguments)?,
        ),
    };
    let runs_ignored = args.has(&["--ignored", "--include-ignored"]);
    let with_kinds = Vec::from_iter(all.iter().filter(|name| has_kinds && without_kind(name) != *name));
    let test = |name: String| {
        let is_ignored = ignored.contains(&name);
        // With one thread the library starts no workers.
        let fixed = ["--test-threads=1", "--color=never", "--exact"];
        let mut words =
            Vec::from_iter(fixed.into_iter().chain(is_ignored.then_some("--ignored")).map(str::to_owned));
        // A name without a kind also selects those that have one.
        words
            .extend(with_kinds.iter().filter(|it| without_kind(it) == name).map(|it| format!("--skip={it}")));
        words.extend(["--".to_owned(), name.clone()]);
        let ignored = (is_ignored && !runs_ignored).then(String::new);
        Test { name, entry: Entry::Trial(words), ignored, ..Test::command() }
    };
    Ok(Some(selected.into_iter().map(test).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A program that prints a line of its own, and then what `answer` gives for its filter.
    struct Program(fn(Option<&str>) -> &'static str);

    impl Listing for Program {
        fn output(&self, args: Vec<String>, _: ListingSetup) -> Result<Result<String, String>, HostError> {
            let filter = args.iter().skip_while(|word| *word != "--").nth(1);
            let listed =
                if args.contains(&"--ignored".to_owned()) { "" } else { self.0(filter.map(|it| &**it)) };
            Ok(Ok(format!("mode: test\n{listed}")))
        }
    }

    fn names(program: Program) -> Option<Vec<String>> {
        Some(trials(&program, &[]).unwrap()?.into_iter().map(|test| test.name).collect())
    }

    #[test]
    fn only_a_listing_that_obeys_filters_is_believed() {
        assert_eq!(names(Program(|_| "a: test\n")), None);
        assert_eq!(names(Program(|filter| if filter.is_none() { "a: test\n" } else { "" })), None);
        let obeys = Program(|filter| if filter == Some(NO_NAME) { "" } else { "[ui] a: test\nb: bench\n" });
        assert_eq!(names(obeys).unwrap(), ["[ui] a", "b"]);
    }

    #[test]
    fn a_harness_without_trials_has_no_test_and_a_silent_program_is_one() {
        struct Empty(&'static str);
        impl Listing for Empty {
            fn output(
                &self,
                args: Vec<String>,
                _: ListingSetup,
            ) -> Result<Result<String, String>, HostError> {
                Ok(Ok(if args[1] == "--list" { "" } else { self.0 }.to_owned()))
            }
        }
        let closing = "\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 measured; 0 filtered out\n";
        assert!(trials(&Empty(closing), &[]).unwrap().is_some_and(|tests| tests.is_empty()));
        assert!(trials(&Empty(""), &[]).unwrap().is_none());
    }

    #[test]
    fn kinds_are_dropped_where_no_filter_can_name_them() {
        let early = Program(|filter| if matches!(filter, None | Some("a")) { "[ui] a: test\n" } else { "" });
        assert_eq!(names(early).unwrap(), ["a"]);
    }
}
