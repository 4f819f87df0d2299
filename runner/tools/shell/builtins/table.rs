//! The built-in commands by name.

use super::{control, directory, getopts, processes, read, variables};
use crate::console::Console;
use crate::shared::{echo, kill, printf, test};
use crate::shell::dialect::Dialect;
use crate::shell::lookup::Builtin;
use crate::shell::state::{Flow, Shell};

pub fn special(name: &str, dialect: Dialect) -> Option<Builtin> {
    Some(match name {
        ":" => |_, _| Ok(0),
        "." => control::source,
        "source" if !dialect.is_dash() => control::source,
        "break" => control::leave_loop,
        "continue" => control::next_turn,
        "eval" => control::eval,
        "exec" => processes::exec,
        "exit" => control::exit,
        "export" => variables::export,
        "local" => variables::local,
        "readonly" => variables::readonly,
        "return" => control::leave_function,
        "set" => variables::set,
        "shift" => variables::shift,
        "trap" => processes::trap,
        "unset" => variables::unset,
        _ => return None,
    })
}

pub fn regular(name: &str) -> Option<Builtin> {
    Some(match name {
        "[" => |shell, args| as_tool(shell, test::bracket, args),
        "cd" => directory::cd,
        "command" => processes::command,
        "echo" => |shell, args| as_tool(shell, echo::echo, args),
        "false" => |_, _| Ok(1),
        "getopts" => getopts::getopts,
        "kill" => |shell, args| {
            while !shell.jobs.is_empty() && shell.reap(libc::WNOHANG) {}
            as_tool(shell, kill::kill, args)
        },
        "printf" => |shell, args| as_tool(shell, printf::printf, args),
        "pwd" => directory::pwd,
        "read" => read::read,
        "test" => |shell, args| as_tool(shell, test::test, args),
        "true" => |_, _| Ok(0),
        "umask" => processes::umask,
        "wait" => processes::wait,
        _ => return None,
    })
}

fn as_tool(shell: &Shell, tool: fn(&mut Console, &[String]), args: &[String]) -> Flow<i32> {
    let mut console = shell.console();
    tool(&mut console, args);
    Ok(console.finish())
}
