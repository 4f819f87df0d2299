//! `cd` and `pwd`, which keep the path by which a directory was reached, with its links.

use crate::host::lacks;
use crate::shell::state::{Flow, Shell};
use crate::text;

fn physical() -> String {
    std::env::current_dir().map(text::of_os).unwrap_or_default()
}

/// Whether `-P` is given, and the operands.
fn options<'a>(shell: &Shell, args: &'a [String]) -> (bool, &'a [String]) {
    let (options, operands) =
        args.split_at(args.iter().take_while(|it| it.starts_with('-') && it.len() > 1).count());
    if options.iter().any(|it| !["-L", "-P", "--"].contains(&it.as_str())) {
        shell.refuse_builtin(args);
    }
    (options.iter().rfind(|it| *it != "--").is_some_and(|last| last == "-P"), operands)
}

/// Where `path` leads from `directory`, if each `..` only takes back the name before it.
fn logical(directory: &str, path: &str) -> String {
    let mut names = Vec::new();
    for name in (if path.starts_with('/') { "" } else { directory }).split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}

pub fn cd(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let (is_physical, operands) = options(shell, args);
    let variable = |name| shell.variables.get(name).unwrap_or_default();
    let (path, prints) = match operands {
        _ if !variable("CDPATH").is_empty() => lacks("the variable `CDPATH`"),
        [] => (variable("HOME"), false),
        [dash] if dash == "-" => (variable("OLDPWD"), true),
        [path] => (path.as_str(), false),
        _ => shell.refuse_builtin(args),
    };
    let (old, target) = (
        shell.directory.clone(),
        if is_physical { path.to_owned() } else { logical(&shell.directory, path) },
    );
    if std::env::set_current_dir(text::path(&target)).is_err() {
        return shell.fail(format!("can't cd to {path}"));
    }
    shell.directory = if is_physical { physical() } else { target };
    shell.variables.export("OLDPWD", old);
    shell.variables.export("PWD", shell.directory.clone());
    Ok(if prints { shell.print_line(&shell.directory) } else { 0 })
}

pub fn pwd(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    Ok(shell.print_line(&if options(shell, args).0 { physical() } else { shell.directory.clone() }))
}
