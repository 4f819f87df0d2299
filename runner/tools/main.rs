//! The shell and the small tools of the Linux machine, as one guest program.
//!
//! They behave as on Debian with the locale `C`: `sh` is dash, and the tools are GNU's. Whatever they do not implement
//! goes to [`host::lacks`], so that no test passes or fails on a result that the real ones would not give.
//!
//! The crates `libc` and `getopts` are those that the sysroot has for std, so building this downloads nothing.

// std's own start would ignore `SIGPIPE`.
#![no_main]
#![feature(rustc_private)]

extern crate getopts;
extern crate libc;

mod console;
mod host;
mod pattern;
mod protocol;
mod shared;
mod shell;
mod system;
mod text;
mod utilities;

use console::{Console, Flavor};
use shell::Dialect;
use std::ffi::{CStr, c_char, c_int};

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // A fault of ours must not look like the tool's own exit.
    std::panic::set_hook(Box::new(|panic| host::lacks(format!("a case that ends in a panic ({panic})"))));
    let arguments = unsafe { std::slice::from_raw_parts(arguments, count as usize) };
    let args =
        Vec::from_iter(arguments.iter().map(|it| text::decode(unsafe { CStr::from_ptr(*it) }.to_bytes())));
    match host::tool_name().as_str() {
        "sh" | "dash" => shell::main(Dialect::Dash, &args),
        "bash" => shell::main(Dialect::Bash, &args),
        "zsh" | "fish" => shell::main(Dialect::Plain, &args),
        tool => {
            let mut console = Console::new(Flavor::Gnu, args[0].clone());
            utilities::run(tool, &mut console, &args[1..]);
            console.finish()
        }
    }
}
