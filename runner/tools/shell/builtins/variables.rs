//! The built-in commands for variables, arguments and options.

use crate::shell::state::{Flow, Shell};
use crate::shell::variables::{Variable, is_name};

/// Takes each `NAME` or `NAME=value`. `prepare` comes before the value is set, and `mark` after.
fn declare(
    shell: &mut Shell,
    args: &[String],
    prepare: fn(&mut Shell, &str),
    mark: fn(&mut Variable),
) -> Flow<i32> {
    if args.first().is_none_or(|first| first.starts_with('-')) {
        shell.refuse_builtin(args);
    }
    for arg in args {
        let (name, value) =
            arg.split_once('=').map_or((arg.as_str(), None), |(name, value)| (name, Some(value)));
        if !is_name(name) {
            return shell.fail(format!("{name}: bad variable name"));
        }
        prepare(shell, name);
        value.map(|value| shell.assign(name, value.to_owned())).transpose()?;
        mark(shell.variables.entry(name));
    }
    Ok(0)
}

pub fn export(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    declare(shell, args, |_, _| {}, |variable| variable.is_exported = true)
}

pub fn readonly(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    declare(shell, args, |_, _| {}, |variable| variable.is_read_only = true)
}

pub fn local(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    if shell.calls.is_empty() {
        return shell.fail("not in a function");
    }
    let hide = |shell: &mut Shell, name: &str| {
        let Some(hidden) = shell.calls.last_mut().filter(|hidden| hidden.iter().all(|(it, _)| it != name))
        else {
            return;
        };
        shell.variables.hide(name, hidden);
        // In dash it starts with the outer value.
        shell.variables.entry(name).value.take_if(|_| !shell.dialect.is_dash());
    };
    declare(shell, args, hide, |_| {})
}

pub fn unset(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let (option, names) = match args {
        [option, names @ ..] if option == "-f" || option == "-v" => (option.as_str(), names),
        [option, ..] if option.starts_with('-') => shell.refuse_builtin(args),
        _ => ("", args),
    };
    for name in names {
        let (is_read_only, is_variable) = (
            shell.variables.0.get(name).is_some_and(|it| it.is_read_only),
            shell.variables.0.contains_key(name),
        );
        match option {
            "-f" => _ = shell.functions.remove(name),
            _ if !is_name(name) => return shell.fail(format!("{name}: bad variable name")),
            _ if is_read_only => return shell.fail(format!("{name}: is read only")),
            "" if !is_variable && !shell.dialect.is_dash() => _ = shell.functions.remove(name),
            _ => _ = shell.variables.0.remove(name),
        }
    }
    Ok(0)
}

pub fn set(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let mut words = args;
    shell.take_options(&mut words, |_| false);
    match words {
        [] if !args.is_empty() => {}
        [dashes, rest @ ..] if dashes == "--" => shell.arguments = rest.to_vec(),
        [first, ..] if first != "-" && first != "+" => shell.arguments = words.to_vec(),
        _ => shell.refuse_builtin(args),
    }
    Ok(0)
}

pub fn shift(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    match args.first().map_or(Ok(1), |count| shell.number(count))? as usize {
        count if count <= shell.arguments.len() => _ = shell.arguments.drain(..count),
        _ if shell.dialect.is_dash() => return shell.fail("can't shift that many"),
        _ => return Ok(1),
    }
    Ok(0)
}
