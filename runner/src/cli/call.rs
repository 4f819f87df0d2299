//! One call of a subcommand: what was typed, laid over what `ndwasm.toml` says.

use super::Error;
use super::config::{ARGS, Config, Layer};
use crate::report::TestId;
use clap::parser::ValueSource;
use clap::{ArgMatches, Command, FromArgMatches};
use std::ffi::OsString;
use std::path::PathBuf;

/// Each of these adds to what an earlier layer said. Any other option replaces it.
const ADDING: [&str; 2] = ["env", "dir"];
/// The options of one group answer one question, so any of them replaces all.
const GROUPS: [&[&str]; 5] = [
    &["quiet", "verbose"],
    &["format", "output"],
    &["vary", "fix"],
    &["workspace", "package", "exclude"],
    &["release", "profile"],
];
/// In the file these mean the report and the worlds of a check, and not those of one run.
const FOR_CHECKS: [&str; 3] = ["format", "output", "seed"];
/// In the file these mean other things than they do to these subcommands.
const NOT_FOR: [(&str, &[&str]); 4] = [
    ("audit", &["format", "output"]),
    ("record", &["output"]),
    ("reduce", &["budget", "format", "output", "runs", "stdin"]),
    ("explore", &["budget", "runs"]),
];
/// The ids of the arguments that name a module.
const MODULES: [&str; 3] = ["files", "file", "command"];

pub struct Call {
    subcommand: Command,
    /// The words after the subcommand.
    typed: Vec<OsString>,
    given: ArgMatches,
    pub config: Config,
}

impl Call {
    /// `given` is what `subcommand`, one of `subcommands`, made of `typed`.
    pub fn new(
        subcommands: &Command,
        subcommand: &Command,
        typed: &[OsString],
        given: &ArgMatches,
    ) -> Result<Call, Error> {
        let manifest = given.try_get_one::<PathBuf>("manifest_path").ok().flatten();
        let directories =
            [std::env::current_dir().ok(), manifest.and_then(|path| std::path::absolute(path).ok())];
        let config = Config::find(&Vec::from_iter(directories.into_iter().flatten()), subcommands)?;
        Ok(Call { subcommand: subcommand.clone(), typed: typed.to_vec(), given: given.clone(), config })
    }

    /// The positions of the overrides that apply to a test.
    pub fn overrides_for(&self, test: &TestId) -> Vec<usize> {
        let overrides = self.config.overrides.iter().enumerate();
        overrides.filter(|(_, (pattern, _))| pattern.matches(test)).map(|(index, _)| index).collect()
    }

    fn was_typed(&self, keep: impl Fn(&clap::Arg) -> bool) -> bool {
        let is_typed = |arg: &clap::Arg| {
            self.given.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        self.subcommand.get_arguments().any(|arg| keep(arg) && is_typed(arg))
    }

    /// Whether the file's value for an option is one that this call takes.
    fn takes(&self, key: &str) -> bool {
        let Some(arg) = self.subcommand.get_arguments().find(|arg| arg.get_long() == Some(key)) else {
            return false;
        };
        let is_replaced = |long: &str| replaces(long, key);
        let is_built = self.was_typed(|arg| MODULES.contains(&arg.get_id().as_str()));
        let is_single_run = matches!(self.subcommand.get_name(), "run" | "replay");
        !(self.was_typed(|arg| arg.get_long().is_some_and(is_replaced))
            || (is_built && arg.get_help_heading() == Some("Cargo"))
            || NOT_FOR
                .iter()
                .any(|(subcommand, keys)| self.subcommand.get_name() == *subcommand && keys.contains(&key))
            || (is_single_run && FOR_CHECKS.contains(&key)))
    }

    pub fn verb_name(&self) -> &str {
        self.subcommand.get_name()
    }

    /// The values of the arguments with these ids, for any test.
    pub fn paths(&self, ids: &[&str]) -> Result<Vec<PathBuf>, Error> {
        let mut paths = Vec::new();
        let overrides = (0..self.config.overrides.len()).map(|index| vec![index]);
        for overrides in [Vec::new()].into_iter().chain(overrides) {
            let matches = self.matches(&overrides).map_err(contradiction)?;
            let values =
                ids.iter().filter_map(|id| matches.try_get_raw(id).ok()?).flatten().map(PathBuf::from);
            // An override repeats all that it does not change.
            let new = Vec::from_iter(values.filter(|path| overrides.is_empty() || !paths.contains(path)));
            paths.extend(new);
        }
        Ok(paths)
    }

    /// Some of the subcommand's options, from the file with these of its overrides, and then as typed.
    pub fn options<T: FromArgMatches>(&self, overrides: &[usize]) -> Result<T, Error> {
        self.matches(overrides).and_then(|matches| T::from_arg_matches(&matches)).map_err(contradiction)
    }

    fn matches(&self, overrides: &[usize]) -> Result<ArgMatches, clap::Error> {
        let mut layers = self.config.options.clone();
        for layer in overrides.iter().map(|index| &self.config.overrides[*index].1) {
            lay_over(&mut layers, layer);
        }
        let from_file = layers.iter().filter(|(key, _)| self.takes(key)).flat_map(|(_, words)| words);
        let mut words: Vec<_> = from_file.map(OsString::from).chain(self.typed.iter().cloned()).collect();
        let takes_args = self.subcommand.get_arguments().any(|arg| arg.is_last_set());
        let has_args =
            self.typed.iter().any(|word| word == "--") || self.was_typed(|arg| arg.get_id() == ARGS);
        if let (Some(args), true) = (layers.get(ARGS), takes_args && !has_args) {
            words.extend(["--".into()].into_iter().chain(args.iter().map(OsString::from)));
        }
        self.subcommand.clone().no_binary_name(true).try_get_matches_from(words)
    }
}

fn contradiction(error: clap::Error) -> Error {
    Error::usage(
        error.to_string().trim().trim_start_matches("error: "),
        "check ndwasm.toml against the options given",
    )
}

fn replaces(later: &str, earlier: &str) -> bool {
    let in_one_group = GROUPS.iter().any(|group| group.contains(&later) && group.contains(&earlier));
    in_one_group || (later == earlier && !ADDING.contains(&later))
}

fn lay_over(under: &mut Layer, layer: &Layer) {
    under.retain(|earlier, _| !layer.keys().any(|later| replaces(later, earlier)));
    for (key, words) in layer {
        under.entry(key.clone()).or_default().extend_from_slice(words);
    }
}
