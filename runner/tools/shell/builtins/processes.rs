//! The built-in commands for programs, jobs and signals.

use crate::shared::kill;
use crate::shell::lookup::Lookup;
use crate::shell::run::Position;
use crate::shell::run::traps::SIGNALLED;
use crate::shell::state::{Flow, Jump, Shell};
use crate::{system, text};

/// The exit code for a job or a command that the shell does not know.
const UNKNOWN: i32 = 127;

/// With no arguments it only lets its redirections last.
pub fn exec(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    match args.first() {
        None => Ok(0),
        Some(first) if first.starts_with('-') => shell.refuse_builtin(args),
        Some(_) => shell.become_program(args),
    }
}

pub fn command(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    match args {
        [] => Ok(0),
        [option, name] if option == "-v" => {
            let found = match shell.look_up(name, true) {
                Lookup::Program => system::search(name, shell.search_path(), libc::X_OK),
                _ => Some(name.clone()),
            };
            Ok(found.map_or(if shell.dialect.is_dash() { UNKNOWN } else { 1 }, |it| shell.print_line(&it)))
        }
        [name, ..] if name.starts_with('-') || name == "exec" => shell.refuse_builtin(args),
        [name, ..] => {
            shell.builtin = None;
            match shell.run_found(shell.look_up(name, false), args, Position::Inner) {
                Ok(()) | Err(Jump::Error) => Ok(shell.status),
                Err(jump) => Err(jump),
            }
        }
    }
}

pub fn trap(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let (action, names) = match args.strip_prefix(&["--".to_owned()]).unwrap_or(args) {
        [dash, names @ ..] if dash == "-" => (None, names),
        [first, ..] if first.starts_with('-') => shell.refuse_builtin(args),
        names @ [first, rest @ ..] if rest.is_empty() || text::is_digits(first) => (None, names),
        [action, names @ ..] => (Some(action.as_str()), names),
        [] => shell.refuse_builtin(args),
    };
    for name in names {
        match kill::signal(name, shell.dialect.flavor()) {
            Some(signal) => shell.set_trap(signal, action),
            None if shell.dialect.is_dash() => {
                system::write_error(&format!("trap: {name}: bad trap"));
                return Ok(1);
            }
            None => shell.refuse_builtin(args),
        }
    }
    Ok(0)
}

pub fn wait(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    if args.is_empty() {
        let all = Vec::from_iter(shell.jobs.iter().flat_map(|job| job.processes.clone()));
        if let Err(signal) = shell.wait_for_jobs(&all) {
            return Ok(SIGNALLED + signal);
        }
        // Only dash can still be asked for them.
        shell.jobs.retain(|_| shell.dialect.is_dash());
    }
    let mut status = 0;
    for arg in args {
        let id = if text::is_digits(arg) { shell.number(arg)? } else { shell.refuse_builtin(args) };
        let Some(job) =
            shell.jobs.iter().find(|job| job.processes.contains(&id)).map(|job| job.processes.clone())
        else {
            status = if shell.dialect.is_dash() { UNKNOWN } else { shell.fail("no such child")? };
            continue;
        };
        // dash says how a job has ended only if it learns that here.
        let is_news = shell.dialect.is_dash() && !shell.ended.contains_key(&id);
        if let Err(signal) = shell.wait_for_jobs(&job) {
            return Ok(SIGNALLED + signal);
        }
        if is_news {
            shell.announce_signal(id);
        }
        status = shell.status_of(&job);
    }
    Ok(status)
}

pub fn umask(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    match args {
        [] => Ok(shell.print_line(&format!("{:04o}", system::umask()))),
        [mask] if let Ok(mask) = u32::from_str_radix(mask, 8) => {
            system::replace_umask(mask);
            Ok(0)
        }
        _ => shell.refuse_builtin(args),
    }
}
