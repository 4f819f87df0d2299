//! The small tools.

mod common;
mod copying;
mod directories;
mod ends;
mod files;
mod lines;
mod processes;
mod sort;
mod strings;
mod tr;
mod transfers;
mod wc;

use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::shared::{echo, kill, printf, test};

pub fn run(tool: &str, console: &mut Console, args: &[String]) {
    // Even `true` and `echo` answer these.
    if matches!(args, [only] if tool != "test" && (only == "--help" || only == "--version")) {
        lacks_arguments(args);
    }
    let tool: fn(&mut Console, &[String]) = match tool {
        "[" => test::bracket,
        "basename" => strings::basename,
        "cat" => copying::cat,
        "chmod" => files::chmod,
        "cp" => transfers::cp,
        "cut" => lines::cut,
        "dirname" => strings::dirname,
        "echo" => echo::echo,
        "env" => processes::env,
        "false" => |console, _| console.status = 1,
        "head" => ends::head,
        "kill" => kill::kill,
        "ls" => directories::ls,
        "mkdir" => directories::mkdir,
        "mv" => transfers::mv,
        "printenv" => processes::printenv,
        "printf" => printf::printf,
        "pwd" => directories::pwd,
        "rm" => files::rm,
        "rmdir" => directories::rmdir,
        "seq" => strings::seq,
        "sleep" => processes::sleep,
        "sort" => sort::sort,
        "tail" => ends::tail,
        "tee" => copying::tee,
        "test" => test::test,
        "touch" => files::touch,
        "tr" => tr::tr,
        "true" => |_, _| {},
        "uname" => processes::uname,
        "uniq" => lines::uniq,
        "wc" => wc::wc,
        "yes" => strings::yes,
        _ => lacks("any code"),
    };
    tool(console, args);
}
