//! The shell's command line, and the variables that it starts with.

use super::dialect::Dialect;
use super::run::{Position, subshell};
use super::state::{DEFAULT_SEPARATORS, Shell};
use super::syntax::input::Input;
use super::variables::is_name;
use crate::host::{lacks, lacks_arguments};
use crate::{system, text};
use std::os::unix::fs::MetadataExt;

/// What dash searches if it has inherited no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub fn main(dialect: Dialect, args: &[String]) -> ! {
    // A subshell reads them too. The host then knows which it passes on unchanged, and gives a child's read its own site.
    let inherited = system::variables();
    subshell::resume_if_asked(args);
    let (mut shell, mut words) = (Shell::new(dialect, args[0].clone()), &args[1..]);
    shell.id = std::process::id() as libc::pid_t;
    shell.inherit(inherited);
    // If its parent has left that ignored, it would not learn how its children end.
    shell.install_trap(libc::SIGCHLD);

    let (mut has_command, mut reads_input) = (false, false);
    shell.take_options(&mut words, |letter| {
        (has_command, reads_input) = (has_command || letter == 'c', reads_input || letter == 's');
        matches!(letter, 'c' | 's')
    });
    if words.first().is_some_and(|first| first == "--" || first == "-") {
        words = &words[1..];
    }
    dialect.check_script(words.first().filter(|_| has_command).map(String::as_str));
    let input = match words.split_first() {
        Some((script, rest)) if has_command => {
            words = rest;
            words.split_off_first().into_iter().for_each(|name| shell.name.clone_from(name));
            Input::of_text(script)
        }
        None if has_command => lacks_arguments(&args[1..]),
        Some((path, rest)) if !reads_input => {
            words = rest;
            let Ok(script) = shell.read_script(path) else { shell.exit() };
            shell.name.clone_from(path);
            Input::of_text(&script)
        }
        _ => Input::standard(dialect),
    };
    shell.arguments = words.to_vec();
    // bash becomes the last program of `-c`. Debian's dash stays its parent.
    _ = shell
        .run_script(input, if has_command && !dialect.is_dash() { Position::Last } else { Position::Inner });
    shell.exit()
}

impl Shell {
    fn inherit(&mut self, inherited: Vec<(String, String)>) {
        let is_dash = self.dialect.is_dash();
        for (name, value) in inherited.into_iter().filter(|(name, _)| is_name(name) || !is_dash) {
            if !is_dash && (name == "BASH_ENV" || name == "SHELLOPTS" || name.starts_with("BASH_FUNC_")) {
                lacks(format!("the variable `{name}`"));
            }
            self.variables.export(&name, value);
        }
        let of_bash = [("SHELL", "/bin/bash"), ("TERM", "dumb")].into_iter().filter(|_| !is_dash);
        for (name, value) in [("PATH", DEFAULT_PATH), ("PS4", "+ ")].into_iter().chain(of_bash) {
            self.variables.entry(name).value.get_or_insert_with(|| value.to_owned());
        }
        let parent = std::os::unix::process::parent_id().to_string();
        for (name, value) in [("IFS", DEFAULT_SEPARATORS), ("OPTIND", "1"), ("PPID", &parent)] {
            self.variables.entry(name).value = Some(value.to_owned());
        }
        // An inherited `PWD` may name the directory by way of links.
        let identity = |path: &str| text::path(path).metadata().ok().map(|it| (it.dev(), it.ino()));
        let is_current =
            |path: &&str| path.starts_with('/') && identity(path).is_some_and(|it| Some(it) == identity("."));
        let inherited = self.variables.get("PWD").filter(is_current).map(str::to_owned);
        let directory = inherited.or_else(|| std::env::current_dir().ok().map(text::of_os));
        self.directory = directory.unwrap_or_else(|| {
            let complaint = match is_dash {
                true => "sh: 0: getcwd() failed",
                false => {
                    "shell-init: error retrieving current directory: getcwd: cannot access parent directories"
                }
            };
            system::write_error(&format!("{complaint}: No such file or directory"));
            String::new()
        });
        self.variables.export("PWD", self.directory.clone());
    }
}
