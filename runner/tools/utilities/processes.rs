//! `env`, `printenv`, `sleep` and `uname`, which are about the process and its machine.

use super::common::options;
use super::common::quoting::quoted;
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::system::{self, DEFAULT_PATH, Program};
use crate::text;
use std::ffi::CStr;
use std::time::Duration;

fn entries(variables: &[(String, String)]) -> Vec<String> {
    variables.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

pub fn env(console: &mut Console, args: &[String]) {
    let matches = options::parse_leading(args, &["i ignore-environment", "u unset=", "0 null"]);
    let has_dash = matches.free.first().is_some_and(|first| first == "-");
    let (mut variables, mut words) = (system::variables(), &matches.free[usize::from(has_dash)..]);
    let unset = matches.opt_strs("u");
    variables.retain(|(name, _)| !has_dash && !matches.opt_present("i") && !unset.contains(name));
    while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
        match variables.iter_mut().find(|(it, _)| it == name) {
            Some((_, old)) => *old = value.to_owned(),
            None => variables.push((name.to_owned(), value.to_owned())),
        }
        words = &words[1..];
    }
    match (words.first(), matches.opt_present("0")) {
        (None, false) => entries(&variables).iter().for_each(|entry| console.print_line(entry)),
        (None, true) => entries(&variables).iter().for_each(|entry| console.print(&format!("{entry}\0"))),
        (Some(_), true) => lacks_arguments(args),
        (Some(file), false) => {
            let search_path =
                variables.iter().find(|(name, _)| name == "PATH").map_or(DEFAULT_PATH, |(_, it)| it);
            let program = Program { file, args: words, variables: &entries(&variables), search_path };
            let Err(error) = program.or_as_script::<std::convert::Infallible>("/bin/sh", |it| Err(it.exec()));
            let status = if error.raw_os_error() == Some(libc::ENOENT) { 127 } else { 126 };
            console.report(status, &format!("{}: {}", quoted(file), system::reason(&error)));
        }
    }
}

pub fn printenv(console: &mut Console, args: &[String]) {
    let (names, variables) = (options::parse_leading(args, &[]).free, system::variables());
    if names.is_empty() {
        entries(&variables).iter().for_each(|entry| console.print_line(entry));
    }
    for name in names {
        match variables.iter().find(|(it, _)| *it == name) {
            Some((_, value)) => console.print_line(value),
            None => console.status = 1,
        }
    }
}

pub fn sleep(_: &mut Console, args: &[String]) {
    let seconds = |word: &String| {
        let units = [('s', 1.0), ('m', 60.0), ('h', 3_600.0), ('d', 86_400.0)];
        let in_unit = units.into_iter().find_map(|(suffix, unit)| Some((word.strip_suffix(suffix)?, unit)));
        let (number, unit) = in_unit.unwrap_or((word, 1.0));
        let number = number.parse::<f64>().ok().filter(|it| *it >= 0.0);
        unit * number.unwrap_or_else(|| lacks(format!("the time `{word}`")))
    };
    match Duration::try_from_secs_f64(
        options::operands(&options::parse(args, &[]), args).iter().map(seconds).sum(),
    ) {
        Ok(time) => std::thread::sleep(time),
        Err(_) => loop {
            unsafe { libc::pause() };
        },
    }
}

pub fn uname(console: &mut Console, args: &[String]) {
    let known = [
        "s kernel-name",
        "n nodename",
        "r kernel-release",
        "v kernel-version",
        "m machine",
        "o operating-system",
        "a all",
    ];
    let matches = options::parse(args, &known);
    let mut names: libc::utsname = unsafe { std::mem::zeroed() };
    if !matches.free.is_empty() || unsafe { libc::uname(&mut names) } != 0 {
        lacks_arguments(args);
    }
    let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
    let fields =
        fields.iter().map(|field| text::decode(unsafe { CStr::from_ptr(field.as_ptr()) }.to_bytes()));
    let is_asked = |letter: &str| {
        matches.opt_present(letter) || matches.opt_present("a") || (args.is_empty() && letter == "s")
    };
    let asked =
        fields.chain(["GNU/Linux".to_owned()]).zip(known).filter(|(_, option)| is_asked(&option[..1]));
    console.print_line(&Vec::from_iter(asked.map(|(field, _)| field)).join(" "));
}
