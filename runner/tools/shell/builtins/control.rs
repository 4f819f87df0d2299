//! The built-in commands that decide what runs next.

use crate::shell::run::Position;
use crate::shell::state::{Flow, Jump, Shell};
use crate::shell::syntax::input::Input;
use crate::system;

fn set_status(shell: &mut Shell, args: &[String], otherwise: i32) -> Flow {
    shell.status = match args {
        [] => otherwise,
        [code] => shell.number(code)?,
        _ => shell.refuse_builtin(args),
    };
    Ok(())
}

pub fn exit(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    set_status(shell, args, shell.status_before_trap.unwrap_or(shell.status))?;
    Err(shell.begin_exit())
}

pub fn leave_function(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    // Outside a function dash ends the script, and bash may complain.
    if shell.calls.is_empty() {
        shell.dialect.refuse_unless_dash("return");
    }
    set_status(shell, args, shell.status)?;
    Err(Jump::Return)
}

fn jump_in_loop(shell: &mut Shell, args: &[String], jump: fn(usize) -> Jump) -> Flow<i32> {
    let count = match args {
        [] => 1,
        [count] if count != "0" => shell.number(count)? as usize,
        _ => shell.refuse_builtin(args),
    };
    shell.status = 0;
    match count.min(shell.loops) {
        0 if shell.dialect.is_dash() => Ok(0),
        0 => shell.fail("not in a loop"),
        loops => Err(jump(loops)),
    }
}

pub fn leave_loop(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    jump_in_loop(shell, args, Jump::Break)
}

pub fn next_turn(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    jump_in_loop(shell, args, Jump::Continue)
}

pub fn eval(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    shell.run_script(Input::of_text(&args.join(" ")), Position::Inner).map(|()| shell.status)
}

/// `.`
pub fn source(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let [name] = args else { shell.refuse_builtin(args) };
    let path = match system::search(name, shell.search_path(), libc::R_OK) {
        Some(path) => path,
        None if name.contains('/') || !shell.dialect.is_dash() => name.clone(),
        None => return shell.fail(format!("{name}: not found")),
    };
    let script = shell.read_script(&path)?;
    // Complaints name the file.
    shell.builtin = Some(path);
    match shell.run_script(Input::of_text(&script), Position::Inner) {
        Ok(()) | Err(Jump::Return) => Ok(shell.status),
        Err(jump) => Err(jump),
    }
}
