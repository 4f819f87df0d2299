//! Which shell it is to be, and what must be refused since that one would do something else than dash.

use crate::console::Flavor;
use crate::host::lacks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Dash,
    /// What bash has in common with dash, and a few of its own habits.
    Bash,
    /// zsh or fish, for the commands that mean the same in every shell.
    Plain,
}

/// The commands of dash and bash that are not implemented. To look for a program of such a name would be wrong.
const MISSING_COMMANDS: &str = "alias bg fc fg hash jobs times type ulimit unalias";
const BASH_COMMANDS: &str = "[[ bind builtin caller compgen complete compopt coproc declare dirs disown enable function help \
                             history let logout mapfile popd pushd readarray select shopt suspend time typeset";
/// The variables that bash sets or heeds, besides those whose names begin with `BASH`.
const BASH_VARIABLES: &str = "- _ DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GLOBIGNORE GROUPS HISTCMD HOSTNAME \
                              HOSTTYPE LINENO MACHTYPE OSTYPE PIPESTATUS POSIXLY_CORRECT RANDOM SECONDS SHELLOPTS SHLVL \
                              SRANDOM UID";
const PLAIN_BUILTINS: &str = "cd echo exec exit false kill printf pwd test true";
/// Besides letters and digits.
const PLAIN_CHARACTERS: &str = " ./_-+,:;|&<>'\"$";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

impl Dialect {
    pub const ALL: [Dialect; 3] = [Dialect::Dash, Dialect::Bash, Dialect::Plain];

    pub fn is_dash(self) -> bool {
        self == Dialect::Dash
    }

    pub fn flavor(self) -> Flavor {
        if self.is_dash() { Flavor::Dash } else { Flavor::Bash }
    }

    /// The characters that negate a set in a pattern.
    pub fn negators(self) -> &'static str {
        if self.is_dash() { "!" } else { "!^" }
    }

    /// Refuses a piece of syntax to which only dash gives no meaning of its own.
    pub fn refuse_unless_dash(self, syntax: &str) {
        if !self.is_dash() {
            lacks(format!("the syntax `{syntax}`"));
        }
    }

    pub fn check_command(self, name: &str, is_builtin: bool) {
        let is_missing = has(MISSING_COMMANDS, name) || (!self.is_dash() && has(BASH_COMMANDS, name));
        if is_missing || (self == Dialect::Plain && is_builtin && !has(PLAIN_BUILTINS, name)) {
            lacks(format!("the command `{name}`"));
        }
    }

    pub fn check_variable(self, name: &str) {
        if !self.is_dash() && (name.starts_with("BASH") || has(BASH_VARIABLES, name)) {
            lacks(format!("the variable `{name}`"));
        }
    }

    /// `script` is the argument of `-c`, if there is one.
    pub fn check_script(self, script: Option<&str>) {
        let is_plain = |script: &str| {
            script.chars().all(|it| it.is_ascii_alphanumeric() || PLAIN_CHARACTERS.contains(it))
                && script
                    .split('$')
                    .skip(1)
                    .all(|after| after.starts_with(|it: char| it.is_ascii_uppercase()))
        };
        if self == Dialect::Plain && !script.is_some_and(is_plain) {
            lacks("more than plain commands after `-c`");
        }
    }
}
