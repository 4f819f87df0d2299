//! `ls`, `pwd`, `mkdir` and `rmdir`.

use super::common::options;
use super::common::quoting::quoted;
use crate::console::Console;
use crate::host::lacks_arguments;
use crate::{system, text};
use std::{fs, io};

/// Its output is never a terminal, so it has one name a line.
pub fn ls(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["1", "a all", "A almost-all", "d directory"]);
    let [dots, hidden] = ["a", "A"].map(|letter| matches.opt_positions(letter).pop());
    let operands = if matches.free.is_empty() { vec![".".to_owned()] } else { matches.free.clone() };
    let (mut files, mut directories) = (Vec::new(), Vec::new());
    for name in &operands {
        match text::path(name).symlink_metadata() {
            Ok(_) if !matches.opt_present("d") && text::path(name).is_dir() => directories.push(name),
            Ok(_) => files.push(name),
            Err(error) => {
                console.report(2, &format!("cannot access {}: {}", quoted(name), system::reason(&error)))
            }
        }
    }
    files.sort();
    directories.sort();
    files.iter().for_each(|name| console.print_line(name));
    let mut gap = if files.is_empty() { "" } else { "\n" };
    for directory in directories {
        let mut names = match system::names_in(directory) {
            Ok(names) => names,
            Err(error) => {
                console.report(
                    2,
                    &format!("cannot open directory {}: {}", quoted(directory), system::reason(&error)),
                );
                continue;
            }
        };
        if operands.len() > 1 {
            console.print_line(&format!("{}{directory}:", std::mem::replace(&mut gap, "\n")));
        }
        names.retain(|name| !name.starts_with('.') || dots.or(hidden).is_some());
        names.extend([".", ".."].map(str::to_owned).into_iter().filter(|_| dots > hidden));
        names.sort();
        names.iter().for_each(|name| console.print_line(name));
    }
}

pub fn pwd(console: &mut Console, args: &[String]) {
    match (&options::parse(args, &["P physical"]).free[..], std::env::current_dir()) {
        ([], Ok(directory)) => console.print_line(&text::of_os(directory)),
        _ => lacks_arguments(args),
    }
}

/// Makes each directory on the way that is missing. An error comes with the path that could not be made.
fn make_with_parents(path: &str) -> Result<(), (&str, io::Error)> {
    let parents = path.match_indices('/').map(|(index, _)| &path[..index]).filter(|it| !it.is_empty());
    parents.chain([path]).try_for_each(|step| match fs::create_dir(text::path(step)) {
        Err(_) if text::path(step).is_dir() => Ok(()),
        Err(error) if step != path && error.kind() == io::ErrorKind::AlreadyExists => {
            Err((step, io::Error::from_raw_os_error(libc::ENOTDIR)))
        }
        made => made.map_err(|error| (step, error)),
    })
}

pub fn mkdir(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["p parents"]);
    for path in options::operands(&matches, args) {
        let made = match matches.opt_present("p") {
            true => make_with_parents(path),
            false => fs::create_dir(text::path(path)).map_err(|error| (path.as_str(), error)),
        };
        made.unwrap_or_else(|(path, error)| {
            console.fail(&format!("cannot create directory {}", quoted(path)), &error)
        });
    }
}

pub fn rmdir(console: &mut Console, args: &[String]) {
    for path in options::operands(&options::parse(args, &[]), args) {
        fs::remove_dir(text::path(path))
            .unwrap_or_else(|it| console.fail(&format!("failed to remove {}", quoted(path)), &it));
    }
}
