//! Reads `ndwasm.toml`. An option in it becomes the words that would be typed for it, so that the
//! command line's parser is the one judge of values.

use super::Error;
use crate::report::TestId;
use clap::{Arg, ArgAction, Command};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml_edit::{Document, Item, TableLike, Value};
use wildmatch::WildMatch;

const FILE: &str = "ndwasm.toml";
const VERSION: i64 = 1;
const LARGEST: u64 = 1 << 20;
/// The key for the guest's arguments, which have no option.
pub const ARGS: &str = "args";
const SECTIONS: [&str; 4] = ["version", "variables", "override", "accept"];
/// An override may hold the options under these headings of `--help`.
const PER_TEST: [&str; 3] = ["Worlds", "Declared inputs", "Limits for one run"];
/// The engine is set up with this, once for all tests.
const PER_CALL: &str = "max-stack";
/// These hold a path, which is taken from the file's directory.
const PATHS: [&str; 6] = ["baseline", "regressions", "dir", "stdin", "output", "manifest-path"];

/// Options by long name, each with its words.
pub type Layer = BTreeMap<String, Vec<String>>;

/// Selects tests by any of their names, from `name` to `package::kind/module::name`. `*` stands for any text, and `?` for one character.
#[derive(Debug)]
pub struct Pattern {
    pub text: String,
    matcher: WildMatch,
}

#[derive(Debug, Default)]
pub struct Config {
    /// Where it was read from.
    pub path: Option<PathBuf>,
    pub options: Layer,
    pub overrides: Vec<(Pattern, Layer)>,
    /// More variables to vary, each with its values. `None` is unset.
    pub variables: BTreeMap<String, Vec<Option<String>>>,
    /// Flakes that do not fail the call, each with its reason.
    pub accepted: Vec<(Pattern, String)>,
    /// The same for targets that do not build.
    pub accepted_targets: Vec<(Pattern, String)>,
}

impl Pattern {
    fn new(text: String) -> Pattern {
        Pattern { matcher: WildMatch::new(&text), text }
    }

    pub fn matches(&self, test: &TestId) -> bool {
        let names = test.module_names().into_iter().map(|module| format!("{module}::{}", test.name));
        self.matcher.matches(&test.name) || names.into_iter().any(|name| self.matcher.matches(&name))
    }

    /// Whether it names the target that `test` is in.
    pub fn matches_target(&self, test: &TestId) -> bool {
        test.module_names().iter().any(|name| self.matcher.matches(name))
    }

    /// Whether it was written for one thing, and not for all that fit.
    pub fn is_for_one(&self) -> bool {
        !self.text.contains(['*', '?'])
    }
}

impl Config {
    /// The nearest file in or above the first of `directories` that has one. `subcommands` know the options.
    pub fn find(directories: &[PathBuf], subcommands: &Command) -> Result<Config, Error> {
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
        Reader { path: &path, text: text.trim_start_matches('\u{feff}'), subcommands }.read()
    }
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    subcommands: &'a Command,
}

/// One key of a table, with where it stands.
struct Entry<'a> {
    key: &'a str,
    item: &'a Item,
    span: Option<Range<usize>>,
}

fn entries(table: &dyn TableLike) -> impl Iterator<Item = Entry<'_>> {
    table.iter().map(|(key, item)| Entry { key, item, span: table.key(key).and_then(|key| key.span()) })
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.value().clone()),
        Value::Integer(number) => Some(number.value().to_string()),
        Value::Float(number) => Some(number.value().to_string()),
        Value::Datetime(date) => Some(date.value().to_string()),
        Value::Boolean(_) | Value::Array(_) | Value::InlineTable(_) => None,
    }
}

impl Reader<'_> {
    fn error(&self, span: &Option<Range<usize>>, cause: impl AsRef<str>, help: impl Into<String>) -> Error {
        let before = span.as_ref().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
        let line = 1 + before.matches('\n').count();
        Error::usage(format!("{}:{line}: {}", self.path.display(), cause.as_ref()), help)
    }

    fn wrong(&self, entry: &Entry, wanted: &str) -> Error {
        self.error(
            &entry.span,
            format!("`{}` has the wrong kind of value", entry.key),
            format!("give {wanted}"),
        )
    }

    fn unknown<'k>(&self, entry: &Entry, known: impl Iterator<Item = &'k str>) -> Error {
        let nearest = known.min_by_key(|name| {
            (
                strsim::damerau_levenshtein(name, entry.key),
                -(1e3 * strsim::jaro_winkler(name, entry.key)) as i64,
            )
        });
        let help = format!("the nearest key is `{}`", nearest.unwrap_or_default());
        self.error(&entry.span, format!("unknown key `{}`", entry.key), help)
    }

    fn all_options(&self) -> impl Iterator<Item = (&Command, &Arg, &str)> {
        let args = self
            .subcommands
            .get_subcommands()
            .flat_map(|subcommand| subcommand.get_arguments().map(move |arg| (subcommand, arg)));
        args.filter_map(|(subcommand, arg)| {
            Some((subcommand, arg, arg.get_long().filter(|long| *long != "help")?))
        })
    }

    fn read(&self) -> Result<Config, Error> {
        let document = Document::parse(self.text)
            .map_err(|error| self.error(&error.span(), error.message(), "correct the TOML on that line"))?;
        let mut config = Config { path: Some(self.path.to_owned()), ..Config::default() };
        for entry in entries(document.as_table()) {
            match entry.key {
                "version" if entry.item.as_integer() == Some(VERSION) => {}
                "version" => {
                    let help = format!("update ndwasm, or write `version = {VERSION}`");
                    return Err(self.error(&entry.span, "this ndwasm does not know that version", help));
                }
                "variables" => config.variables = self.variables(&entry)?,
                "override" => {
                    for table in self.tables(&entry)? {
                        config.overrides.push((self.pattern(&entry, table)?, self.overriding(table)?));
                    }
                }
                "accept" => {
                    for table in self.tables(&entry)? {
                        let reason = self.reason(&entry, table)?;
                        if table.contains_key("target") {
                            let text = self.required(&entry, table, "target", "name")?;
                            config.accepted_targets.push((Pattern::new(text), reason));
                        } else {
                            config.accepted.push((self.pattern(&entry, table)?, reason));
                        }
                    }
                }
                key => _ = config.options.insert(key.to_owned(), self.option(&entry, &SECTIONS)?),
            }
        }
        Ok(config)
    }

    fn tables<'t>(&self, entry: &Entry<'t>) -> Result<Vec<&'t dyn TableLike>, Error> {
        let tables = match entry.item {
            Item::ArrayOfTables(tables) => tables.iter().map(|table| Some(table as &dyn TableLike)).collect(),
            Item::Value(Value::Array(items)) => {
                items.iter().map(|it| Some(it.as_inline_table()? as &dyn TableLike)).collect()
            }
            _ => None,
        };
        tables.ok_or_else(|| self.wrong(entry, &format!("tables that each start with `[[{}]]`", entry.key)))
    }

    /// The text under `key`, which the table must have.
    fn required(
        &self,
        section: &Entry,
        table: &dyn TableLike,
        key: &str,
        example: &str,
    ) -> Result<String, Error> {
        let text = table.get(key).and_then(Item::as_str).filter(|text| !text.trim().is_empty());
        let span = entries(table).next().map_or(section.span.clone(), |first| first.span);
        let missing = || {
            self.error(
                &span,
                format!("this `{}` has no `{key}`", section.key),
                format!("add `{key} = \"{example}\"`"),
            )
        };
        text.map(str::to_owned).ok_or_else(missing)
    }

    fn pattern(&self, section: &Entry, table: &dyn TableLike) -> Result<Pattern, Error> {
        if let Some(near) = entries(table).find(|it| strsim::damerau_levenshtein(it.key, "test") == 1) {
            return Err(self.unknown(&near, ["test"].into_iter()));
        }
        let text = self.required(section, table, "test", "module::name*")?;
        Ok(Pattern::new(text))
    }

    fn reason(&self, section: &Entry, table: &dyn TableLike) -> Result<String, Error> {
        const KEYS: [&str; 3] = ["test", "target", "reason"];
        match entries(table).find(|entry| !KEYS.contains(&entry.key)) {
            Some(entry) => Err(self.unknown(&entry, KEYS.into_iter())),
            None if table.contains_key("test") && table.contains_key("target") => {
                let span = entries(table).next().and_then(|first| first.span);
                Err(self.error(
                    &span,
                    "this `accept` has both `test` and `target`",
                    "give each an `[[accept]]` of its own",
                ))
            }
            None => self.required(section, table, "reason", "why it may stay so"),
        }
    }

    fn overriding(&self, table: &dyn TableLike) -> Result<Layer, Error> {
        let option = |entry: Entry| {
            let words = self.option(&entry, &["test"])?;
            let is_per_test =
                |arg: &Arg| arg.get_help_heading().is_some_and(|heading| PER_TEST.contains(&heading));
            if entry.key == PER_CALL
                || !self.all_options().any(|(_, arg, long)| long == entry.key && is_per_test(arg))
            {
                let cause = format!("`{}` is the same for all tests of a call", entry.key);
                return Err(self.error(&entry.span, cause, "move it above the first table of the file"));
            }
            Ok((entry.key.to_owned(), words))
        };
        entries(table).filter(|entry| entry.key != "test").map(option).collect()
    }

    fn variables(&self, section: &Entry) -> Result<BTreeMap<String, Vec<Option<String>>>, Error> {
        let table =
            section.item.as_table_like().ok_or_else(|| self.wrong(section, "a table, `[variables]`"))?;
        let variable = |entry: Entry| {
            let value = |value: &Value| {
                if value.as_bool() == Some(false) { Some(None) } else { scalar(value).map(Some) }
            };
            let values = entry.item.as_array().and_then(|values| values.iter().map(value).collect());
            let values =
                values.ok_or_else(|| self.wrong(&entry, "a list of values, with `false` for unset"))?;
            Ok((entry.key.to_owned(), values))
        };
        entries(table).map(variable).collect()
    }

    /// The values of a key: one, a list, or for variables a table of them.
    fn values(&self, entry: &Entry) -> Result<Vec<String>, Error> {
        let values = match (entry.item.as_table_like(), entry.item.as_value()) {
            (Some(table), _) if entry.key == "env" => table
                .iter()
                .map(|(name, value)| Some(format!("{name}={}", scalar(value.as_value()?)?)))
                .collect(),
            (_, Some(Value::Array(items))) => items.iter().map(scalar).collect(),
            (_, value) => value.and_then(scalar).map(|value| vec![value]),
        };
        values.ok_or_else(|| self.wrong(entry, "a string, a number, or a list of them"))
    }

    /// A path as it leads from the current directory. A mount keeps the name that the guest knows it by.
    fn anchored(&self, key: &str, value: String) -> String {
        let directory =
            self.path.parent().filter(|directory| std::env::current_dir().ok().as_deref() != Some(directory));
        let Some(directory) = directory.filter(|_| PATHS.contains(&key) && value != "-") else {
            return value;
        };
        match value.split_once("::").unwrap_or((&value, &value)) {
            (host, guest) if key == "dir" => format!("{}::{guest}", directory.join(host).display()),
            _ => directory.join(value).display().to_string(),
        }
    }

    /// The words of one option. `others` are the keys that could stand beside it.
    fn option(&self, entry: &Entry, others: &[&str]) -> Result<Vec<String>, Error> {
        let key = entry.key;
        if key == ARGS {
            return self.values(entry);
        }
        let Some((subcommand, arg, _)) = self.all_options().find(|(.., long)| *long == key) else {
            let known = self.all_options().map(|(.., long)| long);
            return Err(self.unknown(entry, known.chain(others.iter().copied()).chain([ARGS])));
        };
        if matches!(arg.get_action(), ArgAction::SetTrue) {
            let is_on = entry.item.as_bool().ok_or_else(|| self.wrong(entry, "`true` or `false`"))?;
            return Ok(Vec::from_iter(is_on.then(|| format!("--{key}"))));
        }
        let words = Vec::from_iter(
            self.values(entry)?.into_iter().map(|it| format!("--{key}={}", self.anchored(key, it))),
        );
        let alone = Command::new("").no_binary_name(true).arg(arg.clone());
        alone.try_get_matches_from(&words).map_err(|error| {
            let said = error.to_string();
            let cause = said.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            self.error(
                &entry.span,
                cause,
                format!("see `--{key}` in `ndwasm {} --help`", subcommand.get_name()),
            )
        })?;
        Ok(words)
    }
}
