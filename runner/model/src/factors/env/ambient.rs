//! The ambient environment variables: those that differ between healthy machines, with their possible
//! values.

/// A variable that differs between healthy machines.
pub struct Ambient {
    pub name: &'static str,
    pub baseline: VariableValue,
    /// The values that it may have in other worlds, those likeliest to find a bug first.
    pub others: &'static [VariableValue],
}

/// `None` means that the variable is not set.
pub type VariableValue = Option<&'static str>;

const fn ambient(name: &'static str, baseline: VariableValue, others: &'static [VariableValue]) -> Ambient {
    Ambient { name, baseline, others }
}

const LOCALES: &[VariableValue] = &[
    Some("de_DE.UTF-8"),
    Some("C"),
    Some("tr_TR.UTF-8"),
    Some("ja_JP.UTF-8"),
    Some("fr_FR.UTF-8"),
    Some("en_GB.UTF-8"),
    Some("en_US.UTF-8"),
    Some("C.UTF-8"),
    None,
];
const USERS: &[VariableValue] = &[None, Some("root"), Some("mary.o-neil")];
const ON: &[VariableValue] = &[Some("1")];
const EDITORS: &[VariableValue] = &[Some("vim"), Some("code --wait")];

/// Sorted by name, for [`find`].
pub const AMBIENT: &[Ambient] = &[
    ambient("CI", None, &[Some("true"), Some("1")]),
    ambient("CLICOLOR", None, &[Some("0"), Some("1")]),
    ambient("CLICOLOR_FORCE", None, ON),
    ambient("COLORTERM", None, &[Some("truecolor")]),
    ambient("COLUMNS", None, &[Some("40"), Some("80"), Some("237")]),
    ambient("EDITOR", None, EDITORS),
    ambient("FORCE_COLOR", None, ON),
    ambient("GITHUB_ACTIONS", None, &[Some("true")]),
    ambient("HOME", Some(HOME), &[None, Some("/root"), Some("/Users/Zoë Ng")]),
    ambient("HOSTNAME", None, &[Some("3f9c1b7a52de"), Some("build-7.example.com")]),
    ambient("LANG", Some("en_US.UTF-8"), LOCALES),
    ambient("LANGUAGE", None, &[Some("de:en"), Some("ja")]),
    ambient("LC_ALL", None, LOCALES),
    ambient("LC_COLLATE", None, LOCALES),
    ambient("LC_CTYPE", None, LOCALES),
    ambient("LC_MESSAGES", None, LOCALES),
    ambient("LC_MONETARY", None, LOCALES),
    ambient("LC_NUMERIC", None, LOCALES),
    ambient("LC_TIME", None, LOCALES),
    ambient("LINES", None, &[Some("24"), Some("67")]),
    ambient("LOGNAME", Some("user"), USERS),
    ambient("NO_COLOR", None, ON),
    ambient("PAGER", None, &[Some("less -R"), Some("cat")]),
    ambient("PATH", Some("/usr/local/bin:/usr/bin:/bin"), &[Some("/opt/homebrew/bin:/usr/bin:/bin")]),
    ambient("RUST_BACKTRACE", None, &[Some("1"), Some("full"), Some("0")]),
    ambient("RUST_LOG", None, &[Some("debug"), Some("warn")]),
    ambient("SHELL", Some("/bin/bash"), &[None, Some("/bin/zsh"), Some("/usr/bin/fish")]),
    ambient("TERM", Some("xterm-256color"), &[None, Some("dumb"), Some("screen")]),
    ambient("TMPDIR", None, &[Some("/var/folders/k2/T/"), Some("/var/tmp")]),
    ambient(
        "TZ",
        None,
        &[
            Some("Pacific/Kiritimati"),
            Some("America/Los_Angeles"),
            Some("Asia/Kolkata"),
            Some("Europe/Berlin"),
            Some("UTC"),
        ],
    ),
    ambient("USER", Some("user"), USERS),
    ambient("VISUAL", None, EDITORS),
    ambient("XDG_CACHE_HOME", None, &[Some("/var/xdg/cache")]),
    ambient("XDG_CONFIG_HOME", None, &[Some("/var/xdg/config")]),
    ambient("XDG_DATA_HOME", None, &[Some("/var/xdg/data")]),
];

/// The baseline's home directory.
pub const HOME: &str = "/home/user";

/// Every value that the variables with these names may have.
fn values_of(keep: fn(&str) -> bool) -> impl Iterator<Item = &'static str> {
    let variables = AMBIENT.iter().filter(move |ambient| keep(ambient.name));
    variables.flat_map(|it| it.others.iter().chain([&it.baseline])).flatten().copied()
}

/// The directories that a variable may name. They exist in every world.
pub fn directories() -> impl Iterator<Item = &'static str> {
    values_of(|name| name == "PATH" || names_directory(name)).flat_map(|it| it.split(':'))
}

/// The files that `SHELL` may name. They exist in every world.
pub fn shells() -> impl Iterator<Item = &'static str> {
    values_of(|name| name == "SHELL")
}

/// The names of the variables that a world may set, in order.
pub fn ambient_names() -> impl Iterator<Item = &'static str> {
    AMBIENT.iter().map(|ambient| ambient.name)
}

/// Whether a variable's value is a directory that a program may expect to be there.
pub fn names_directory(name: &str) -> bool {
    matches!(name, "HOME" | "TMPDIR") || (name.starts_with("XDG_") && name.ends_with("_HOME"))
}

pub fn find(name: &str) -> Option<&'static Ambient> {
    AMBIENT.binary_search_by_key(&name, |ambient| ambient.name).ok().map(|index| &AMBIENT[index])
}

/// A variable's value in the baseline.
pub fn baseline(name: &str) -> VariableValue {
    find(name)?.baseline
}
