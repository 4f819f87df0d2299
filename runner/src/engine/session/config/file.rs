//! Finds `ndwasm.toml` and reads it into typed settings. A mistake is reported with its line.

use super::de::VariableValues;
use super::layer::Layer;
use super::pattern::Pattern;
use super::programs::DeclaredProgram;
use super::settings::{
    CargoSettings, CommandSettings, FilterSettings, ProbabilitySettings, RegressionSettings, ReportSettings,
    RunSettings, SamplingSettings, SequenceSettings, TerminalSettings, TestSettings, WorldSettings,
};
use super::values::Typed;
use crate::engine::session::error::Error;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

const FILE: &str = "ndwasm.toml";
const VERSION: i64 = 1;
/// Far more than anyone writes, so a larger file is some other file under this name.
const LARGEST: u64 = 1 << 20;
/// The keys that are no settings.
const SECTIONS: &[&str] = &["version", "variables", "programs", "override", "accept"];
const SETTINGS: &[&[&str]] = &[
    WorldSettings::FIELDS,
    SamplingSettings::FIELDS,
    RunSettings::FIELDS,
    ProbabilitySettings::FIELDS,
    FilterSettings::FIELDS,
    CargoSettings::FIELDS,
    RegressionSettings::FIELDS,
    SequenceSettings::FIELDS,
    ReportSettings::FIELDS,
    TerminalSettings::FIELDS,
    CommandSettings::FIELDS,
];

/// What `ndwasm.toml` says. Without a file, everything is empty.
#[derive(Debug, Default)]
pub struct Config {
    /// Where it was read from.
    pub path: Option<PathBuf>,
    pub tests: TestSettings,
    pub probability: ProbabilitySettings,
    pub filter: FilterSettings,
    pub cargo: CargoSettings,
    pub regressions: RegressionSettings,
    pub sequences: SequenceSettings,
    pub report: ReportSettings,
    pub terminal: TerminalSettings,
    pub commands: CommandSettings,
    pub overrides: Vec<Override>,
    /// More environment variables to vary, each with its values. `None` is unset.
    pub variables: BTreeMap<String, Vec<Option<String>>>,
    /// The modules that a guest finds on its `PATH`.
    pub programs: Vec<DeclaredProgram>,
    /// Flakes that do not fail the call.
    pub accepted: Vec<Accepted>,
    /// The same for targets that do not build.
    pub accepted_targets: Vec<Accepted>,
}

/// One `[[override]]`.
#[derive(Debug)]
pub struct Override {
    pub pattern: Pattern,
    pub settings: TestSettings,
    /// The fields that it names, including those that it sets to `false` or to an empty list.
    pub named: Vec<String>,
}

/// One `[[accept]]`.
#[derive(Debug)]
pub struct Accepted {
    pub pattern: Pattern,
    pub reason: String,
}

#[derive(Deserialize)]
struct Head {
    version: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
struct Variables {
    #[serde(default)]
    variables: BTreeMap<String, VariableValues>,
}

#[derive(Deserialize)]
struct Programs {
    #[serde(default)]
    programs: BTreeMap<String, Spanned<PathBuf>>,
}

/// The keys of an `[[accept]]`. An `[[override]]` has the first of them.
#[derive(Deserialize)]
struct NamingKeys {
    test: Option<String>,
    target: Option<String>,
    reason: Option<String>,
}

impl Config {
    /// The nearest file in or above the first of `directories` that has one.
    pub fn find(directories: &[PathBuf]) -> Result<Config, Error> {
        let mut paths = directories
            .iter()
            .flat_map(|directory| directory.ancestors())
            .map(|directory| directory.join(FILE));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(Config::default()) };
        let unreadable = |cause: String| {
            Error::usage(format!("cannot read {}: {cause}", path.display()), "save it as UTF-8 text")
        };
        if path.metadata().is_ok_and(|it| it.len() > LARGEST) {
            return Err(unreadable("it is larger than 1 MiB".to_owned()));
        }
        let text = std::fs::read_to_string(&path).map_err(|error| unreadable(error.to_string()))?;
        ConfigReader { path: &path, text: text.trim_start_matches('\u{feff}') }.read()
    }
}

fn keys(fields: &[&[&str]]) -> Vec<String> {
    fields.concat().iter().map(|field| field.replace('_', "-")).collect()
}

/// Whether an override may hold a key. All tests share the engines, which are set up with the size of the stack.
/// Format 1 allows `in-package`, although a module is given its package before any test is known.
fn is_per_test(key: &str) -> bool {
    let per_test = keys(&[WorldSettings::FIELDS, SamplingSettings::FIELDS, RunSettings::FIELDS]);
    key == "in-package" || (key != "max-stack" && per_test.iter().any(|it| it == key))
}

type Table<'a> = Spanned<DeTable<'a>>;

/// The keys of a table in the order of the file, each with its offset there.
fn keys_of<'t>(table: &'t Table) -> Vec<(usize, &'t str)> {
    let mut keys = Vec::from_iter(table.get_ref().keys().map(|key| (key.span().start, &**key.get_ref())));
    keys.sort();
    keys
}

struct ConfigReader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl<'a> ConfigReader<'a> {
    fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.get(..offset).unwrap_or_default().matches('\n').count();
        format!("{}:{line}", self.path.display())
    }

    fn error(&self, offset: usize, cause: impl AsRef<str>, help: impl Into<String>) -> Error {
        Error::usage(format!("{}: {}", self.place(offset), cause.as_ref()), help)
    }

    fn refuse_unknown(&self, table: &Table, known: &[String]) -> Result<(), Error> {
        let unknown = keys_of(table).into_iter().find(|(_, key)| !known.iter().any(|it| it == key));
        let Some((offset, key)) = unknown else { return Ok(()) };
        let distance = |name: &&String| {
            (strsim::damerau_levenshtein(name, key), -(1e3 * strsim::jaro_winkler(name, key)) as i64)
        };
        let nearest = known.iter().min_by_key(distance).cloned().unwrap_or_default();
        Err(self.error(offset, format!("unknown key `{key}`"), format!("the nearest key is `{nearest}`")))
    }

    /// Those keys of `table` that `T` has. Each group of settings is read by itself, because serde's `flatten` would
    /// lose the places of errors.
    fn part<T: DeserializeOwned>(&self, table: &Table) -> Result<T, Error> {
        let value = Spanned::new(table.span(), DeValue::Table(table.get_ref().clone()));
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| {
            let offset = error.span().unwrap_or(table.span()).start;
            let key = table.get_ref().iter().find(|(_, value)| value.span().contains(&offset));
            let value =
                key.map_or("the value".to_owned(), |(key, _)| format!("the value of `{}`", key.get_ref()));
            self.error(offset, error.message(), format!("correct {value} on that line"))
        })
    }

    /// The tables that start with `[[section]]`.
    fn tables(&self, document: &Table<'a>, section: &str) -> Result<Vec<Table<'a>>, Error> {
        let Some(value) = document.get_ref().get(section) else { return Ok(Vec::new()) };
        let table =
            |item: &Spanned<DeValue<'a>>| Some(Spanned::new(item.span(), item.get_ref().as_table()?.clone()));
        value.get_ref().as_array().and_then(|items| items.iter().map(table).collect()).ok_or_else(|| {
            let help = format!("give tables that each start with `[[{section}]]`");
            self.error(value.span().start, format!("`{section}` has the wrong kind of value"), help)
        })
    }

    fn read(&self) -> Result<Config, Error> {
        let document = &DeTable::parse(self.text).map_err(|error| {
            self.error(
                error.span().unwrap_or_default().start,
                error.message(),
                "correct the TOML on that line",
            )
        })?;
        if let Some(version) =
            self.part::<Head>(document)?.version.filter(|it| it.get_ref().as_integer() != Some(VERSION))
        {
            let help = format!("update ndwasm, or write `version = {VERSION}`");
            return Err(self.error(version.span().start, "this ndwasm does not know that version", help));
        }
        self.refuse_unknown(document, &[keys(SETTINGS), keys(&[SECTIONS])].concat())?;
        let Variables { variables } = self.part(document)?;
        let mut config = Config {
            path: Some(self.path.to_owned()),
            tests: self.test_settings(document)?,
            probability: self.part(document)?,
            filter: self.part(document)?,
            cargo: self.part(document)?,
            regressions: self.part(document)?,
            sequences: self.part(document)?,
            report: self.part(document)?,
            terminal: self.part(document)?,
            commands: self.part(document)?,
            overrides: self
                .tables(document, "override")?
                .iter()
                .map(|table| self.overriding(table))
                .collect::<Result<_, _>>()?,
            variables: variables.into_iter().map(|(name, values)| (name, values.0)).collect(),
            programs: self.programs(document)?,
            accepted: Vec::new(),
            accepted_targets: Vec::new(),
        };
        let paths = [
            &mut config.report.baseline,
            &mut config.regressions.regressions,
            &mut config.cargo.manifest_path,
        ];
        paths.into_iter().flatten().chain(&mut config.report.output).for_each(|path| self.anchor(path));
        for table in self.tables(document, "accept")? {
            self.accepting(&table, &mut config)?;
        }
        Ok(config)
    }

    fn programs(&self, document: &Table) -> Result<Vec<DeclaredProgram>, Error> {
        let declare = |(name, path): (String, Spanned<PathBuf>)| {
            let (offset, mut path) = (path.span().start, path.into_inner());
            self.anchor(&mut path);
            let cause = format!("`{name}` cannot be the name of a program");
            DeclaredProgram::new(name, path, self.place(offset)).ok_or_else(|| {
                self.error(offset, cause, "give the name that tests start it by, with no directory")
            })
        };
        self.part::<Programs>(document)?.programs.into_iter().map(declare).collect()
    }

    /// Makes a path from the file's directory lead to the same place from the current one.
    fn anchor(&self, path: &mut PathBuf) {
        let directory =
            self.path.parent().filter(|directory| std::env::current_dir().ok().as_deref() != Some(directory));
        if let Some(directory) = directory.filter(|_| path.as_os_str() != "-") {
            *path = directory.join(&*path);
        }
    }

    fn test_settings(&self, table: &Table) -> Result<TestSettings, Error> {
        let mut run: RunSettings = self.part(table)?;
        run.stdin.iter_mut().for_each(|path| self.anchor(path));
        for Typed { value: mount, text } in &mut run.dir {
            let written = mount.host.clone();
            self.anchor(&mut mount.host);
            // The guest still knows it by the name that was written.
            if mount.host != written {
                *text = format!("{}::{}", mount.host.display(), mount.guest);
            }
        }
        Ok(TestSettings { worlds: self.part(table)?, sampling: self.part(table)?, run })
    }

    /// An error about a whole table, which is reported at its first key.
    fn error_in(&self, table: &Table, cause: String, help: String) -> Error {
        self.error(keys_of(table).first().map_or(table.span().start, |(offset, _)| *offset), cause, help)
    }

    fn required(
        &self,
        table: &Table,
        section: &str,
        key: &str,
        text: Option<String>,
    ) -> Result<String, Error> {
        let example = match key {
            "test" => "module::name*",
            "target" => "name",
            _ => "why it may stay so",
        };
        text.filter(|text| !text.trim().is_empty()).ok_or_else(|| {
            self.error_in(
                table,
                format!("this `{section}` has no `{key}`"),
                format!("add `{key} = \"{example}\"`"),
            )
        })
    }

    fn overriding(&self, table: &Table) -> Result<Override, Error> {
        // `test` comes first, so that it is the key which is suggested for a misspelling of it.
        self.refuse_unknown(table, &[keys(&[&["test"]]), keys(SETTINGS)].concat())?;
        let pattern =
            Pattern::new(self.required(table, "override", "test", self.part::<NamingKeys>(table)?.test)?);
        let mut named = Vec::new();
        for (offset, key) in keys_of(table).into_iter().filter(|(_, key)| *key != "test") {
            if !is_per_test(key) {
                let cause = format!("`{key}` is the same for all tests of a call");
                return Err(self.error(offset, cause, "move it above the first table of the file"));
            }
            named.push(key.replace('-', "_"));
        }
        Ok(Override { pattern, settings: self.test_settings(table)?, named })
    }

    fn accepting(&self, table: &Table, config: &mut Config) -> Result<(), Error> {
        self.refuse_unknown(table, &keys(&[&["test", "target", "reason"]]))?;
        let NamingKeys { test, target, reason } = self.part(table)?;
        let (list, key, name) = match (test, target) {
            (Some(_), Some(_)) => {
                let cause = "this `accept` has both `test` and `target`".to_owned();
                return Err(self.error_in(table, cause, "give each an `[[accept]]` of its own".to_owned()));
            }
            (test, None) => (&mut config.accepted, "test", test),
            (None, target) => (&mut config.accepted_targets, "target", target),
        };
        let reason = self.required(table, "accept", "reason", reason)?;
        list.push(Accepted { pattern: Pattern::new(self.required(table, "accept", key, name)?), reason });
        Ok(())
    }
}

/// Every key that stands for a setting.
#[cfg(test)]
pub fn setting_keys() -> Vec<String> {
    keys(SETTINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(text: &str) -> Config {
        ConfigReader { path: Path::new("/project/ndwasm.toml"), text }.read().unwrap()
    }

    #[test]
    fn a_value_may_be_a_string_a_number_a_date_or_a_list() {
        let config = config(
            "runs = '5'\nbudget = 1.5\nseed = [7]\nnow = 1970-01-01T00:00:01Z\nfix = 'clock,hash'\nenv = { B = 1, A = 'x' }\ndir = 'data'",
        );
        let TestSettings { worlds, sampling, run } = config.tests;
        assert_eq!((sampling.runs, worlds.seed, worlds.fix.len()), (Some(5), Some(7), 2));
        assert_eq!(sampling.budget.unwrap().as_millis(), 1_500);
        assert_eq!(run.now.unwrap().value, 1_000_000_000);
        assert_eq!(Vec::from_iter(run.env.iter().map(|it| &it.text)), ["B=1", "A=x"]);
        assert_eq!(run.dir[0].text, "/project/data::data");
    }

    #[test]
    fn an_override_replaces_turns_off_and_appends() {
        let mut config = config(
            "extreme = true\nruns = 9\nseed = 3\nfix = 'clock'\nenv = 'A=1'\n[[override]]\ntest = 'x'\nextreme = false\nruns = []\nvary = 'hash'\nenv = ['B=2']",
        );
        config.tests.apply(&config.overrides[0].settings, &config.overrides[0].named);
        let TestSettings { worlds, sampling, run } = config.tests;
        assert_eq!((worlds.extreme, sampling.runs, worlds.seed), (false, None, Some(3)));
        assert_eq!((worlds.vary.len(), worlds.fix.len(), run.env.len()), (1, 0, 2));
    }
}
