//! All that a running shell knows, and how it leaves a command early.

use super::dialect::Dialect;
use super::syntax::tree::Code;
use super::variables::{Hidden, Variables};
use crate::console::Console;
use crate::host::lacks;
use crate::system;
use libc::pid_t;
use std::collections::BTreeMap;

/// The exit code after an error of the shell's own.
pub const ERROR_STATUS: i32 = 2;
pub const DEFAULT_SEPARATORS: &str = " \t\n";

/// The options that are implemented, in the order of `$-`.
const OPTIONS: [(char, &str); 6] = [
    ('u', "nounset"),
    ('a', "allexport"),
    ('C', "noclobber"),
    ('x', "xtrace"),
    ('f', "noglob"),
    ('e', "errexit"),
];
/// Only bash has it, and gives it no letter.
pub const PIPEFAIL: &str = "pipefail";

/// Why the commands that follow are not run. The exit code is in [`Shell::status`].
pub enum Jump {
    /// With how many loops to leave.
    Break(usize),
    Continue(usize),
    Return,
    Exit,
    /// It has been reported. It ends the shell, unless it was in an ordinary built-in command or its redirections.
    Error,
}

pub type Flow<T = ()> = Result<T, Jump>;

/// A command that has been started with `&`.
pub struct Job {
    /// One for each command of its pipeline.
    pub processes: Vec<pid_t>,
}

pub struct Shell {
    pub dialect: Dialect,
    /// `$0`.
    pub name: String,
    pub arguments: Vec<String>,
    /// `$$`, which a subshell shares.
    pub id: pid_t,
    pub status: i32,
    /// `$!`.
    pub last_background: Option<pid_t>,
    /// The long names of those that are on.
    pub options: Vec<String>,
    pub variables: Variables,
    /// The working directory, by the path that it was reached by.
    pub directory: String,
    pub functions: BTreeMap<String, Code>,
    /// For each function that is running, what its `local` has hidden.
    pub calls: Vec<Hidden>,
    /// By signal, where zero is the exit. An empty action ignores the signal.
    pub traps: BTreeMap<i32, String>,
    /// In a trap's action, the exit code from before it.
    pub status_before_trap: Option<i32>,
    /// Whether the command's exit code is tested, so that `set -e` does not apply.
    pub is_tested: bool,
    pub is_subshell: bool,
    /// Whether a pipeline or a compound command has given it another standard input. bash lets a job read that.
    pub has_other_input: bool,
    /// How many loops the command is in.
    pub loops: usize,
    pub line: usize,
    /// The built-in command that is running, for complaints.
    pub builtin: Option<String>,
    /// The exit code of the last `$(...)` in the command that is being expanded.
    pub substitution_status: i32,
    /// What `getopts` has not yet given of a group such as `-abc`.
    pub option_letters_left: String,
    pub jobs: Vec<Job>,
    /// How each child has ended, as `waitpid` says it, until that has been asked for.
    pub ended: BTreeMap<pid_t, i32>,
}

impl Shell {
    pub fn new(dialect: Dialect, name: String) -> Shell {
        Shell {
            dialect,
            name,
            arguments: Vec::new(),
            id: 0,
            status: 0,
            last_background: None,
            options: Vec::new(),
            variables: Variables::default(),
            directory: String::new(),
            functions: BTreeMap::new(),
            calls: Vec::new(),
            traps: BTreeMap::new(),
            status_before_trap: None,
            is_tested: false,
            is_subshell: false,
            has_other_input: false,
            loops: 0,
            line: 0,
            builtin: None,
            substitution_status: 0,
            option_letters_left: String::new(),
            jobs: Vec::new(),
            ended: BTreeMap::new(),
        }
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|it| it == name)
    }

    pub fn option_letters(&self) -> String {
        OPTIONS.iter().filter(|(_, name)| self.has_option(name)).map(|(letter, _)| letter).collect()
    }

    /// Takes the options from the start of `words`, as `set` and the command line have them. `other` is asked about each
    /// letter that is none of `set`'s.
    pub fn take_options(&mut self, words: &mut &[String], mut other: impl FnMut(char) -> bool) {
        while let Some(word) =
            words.first().filter(|it| it.len() > 1 && it.starts_with(['-', '+']) && *it != "--")
        {
            *words = &words[1..];
            let (sign, letters) = word.split_at(1);
            for letter in letters.chars().filter(|letter| !other(*letter)) {
                let named = (letter == 'o').then(|| words.split_off_first()).flatten();
                let known = OPTIONS
                    .iter()
                    .find(|(short, long)| *short == letter || named.is_some_and(|it| it == long));
                let name = match (known, named) {
                    (Some((_, name)), _) if self.dialect.is_dash() || *name != "xtrace" => *name,
                    (None, Some(name)) if name == PIPEFAIL && !self.dialect.is_dash() => PIPEFAIL,
                    (_, Some(name)) => lacks(format!("the option `{sign}o {name}`")),
                    _ if letter == '-' => lacks(format!("the option `{word}`")),
                    _ => lacks(format!("the option `{sign}{letter}`")),
                };
                self.options.retain(|it| it != name);
                self.options.extend((sign == "-").then(|| name.to_owned()));
            }
        }
    }

    /// `IFS`.
    pub fn separators(&self) -> &str {
        self.variables.get("IFS").unwrap_or(DEFAULT_SEPARATORS)
    }

    pub fn assign(&mut self, name: &str, value: String) -> Flow {
        self.dialect.check_variable(name);
        if name == "OPTIND" {
            self.option_letters_left.clear();
        }
        let exports = self.has_option("allexport");
        match self.variables.entry(name) {
            variable if variable.is_read_only => return self.fail(format!("{name}: is read only")),
            variable => {
                (variable.value, variable.is_exported) = (Some(value), variable.is_exported || exports)
            }
        }
        Ok(())
    }

    /// What each of its complaints begins with.
    pub fn prefix(&self) -> String {
        let builtin = self.builtin.as_ref().map_or(String::new(), |name| format!(": {name}"));
        format!("{}: {}{}{builtin}", self.name, if self.dialect.is_dash() { "" } else { "line " }, self.line)
    }

    pub fn console(&self) -> Console {
        Console::new(self.dialect.flavor(), self.prefix())
    }

    /// For a built-in command that prints one line. Gives its exit code.
    pub fn print_line(&self, line: &str) -> i32 {
        let mut console = self.console();
        console.print_line(line);
        console.finish()
    }

    /// For a form of a built-in command that is not implemented.
    pub fn refuse_builtin(&self, args: &[String]) -> ! {
        lacks(format!("`{}`", Vec::from_iter(self.builtin.iter().chain(args).map(String::as_str)).join(" ")))
    }

    /// An argument that is a count, an id or an exit code.
    pub fn number(&mut self, word: &str) -> Flow<i32> {
        word.trim_ascii()
            .parse()
            .ok()
            .filter(|it| *it >= 0)
            .map_or_else(|| self.fail(format!("Illegal number: {word}")), Ok)
    }

    /// Reports an error in dash's words. The other shells have their own words, exit codes and ways to go on.
    pub fn fail<T>(&mut self, message: impl AsRef<str>) -> Flow<T> {
        if !self.dialect.is_dash() {
            lacks(format!("its own form of the error `{}`", message.as_ref()));
        }
        system::write_error(&format!("{}: {}", self.prefix(), message.as_ref()));
        self.status = ERROR_STATUS;
        Err(Jump::Error)
    }
}
