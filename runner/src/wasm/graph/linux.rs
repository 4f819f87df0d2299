//! The sources of nondeterminism on the Linux target. All its system calls go through one import, so they are told apart
//! by libc's functions.

use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::role::Role;
use ndwasm_model::Factor::{Clock, Env, Fs, Net, Pid, Random, Schedule};
use std::collections::HashMap;
use syscalls::x86_64::Sysno;
use wasmparser::Operator;

/// The numbers that code passes to `syscall` in place of calling these functions.
const NUMBERS: &[(Sysno, &str)] = &[
    (Sysno::getpid, "getpid"),
    (Sysno::gettid, "gettid"),
    (Sysno::getdents64, "readdir"),
    (Sysno::clock_gettime, "clock_gettime"),
    (Sysno::getrandom, "getrandom"),
    (Sysno::statx, "stat"),
];

/// `symbols` has the symbol of each function, and `path` is this one's.
pub fn role(parsed: &ParsedModule, symbols: &HashMap<u32, &str>, function: u32, path: &str) -> Option<Role> {
    if parsed.system() != SystemInterface::Linux {
        return None;
    }
    of_name(path).or_else(|| {
        let width = parsed.width();
        let is_syscall = |operator| {
            let Operator::Call { function_index } = operator else { return false };
            symbols
                .get(&function_index)
                .is_some_and(|it| *it == "__ndwasm_syscall" || it.contains("7Syscall"))
        };
        let of_number = |operator| {
            let number = width.address(&operator)?;
            of_name(NUMBERS.iter().find(|(known, _)| *known as u32 == number)?.1)
        };
        let environ = parsed.exported_address("environ").map(u64::from);
        let reads_environ =
            |operator| width.load(&operator).is_some_and(|memarg| Some(memarg.offset) == environ);
        match () {
            _ if parsed.operators(function).any(reads_environ) => of_name("getenv"),
            _ if parsed.operators(function).any(is_syscall) => parsed.operators(function).find_map(of_number),
            _ => None,
        }
    })
}

fn of_name(name: &str) -> Option<Role> {
    Some(match name {
        "clock_gettime" | "clock_getres" | "gettimeofday" | "time" | "clock" => Role::leaking(&[Clock]),
        "getrandom" | "getentropy" => Role::leaking(&[Random]),
        "getenv" | "secure_getenv" | "sched_getaffinity" => Role::leaking(&[Env]),
        // It also reads files, but only for the count.
        "std::thread::functions::available_parallelism" => Role::leaking(&[Env]),
        "setenv" | "unsetenv" | "putenv" | "clearenv" | "sysconf" => Role::touching(&[Env]),
        "readdir" | "readdir64" => Role::leaking(&[Fs]),
        "getpid" | "gettid" | "getppid" => Role::leaking(&[Pid]),
        "pthread_create" | "posix_spawn" | "posix_spawnp" | "fork" => Role::leaking(&[Schedule]),
        "socket" | "accept" | "accept4" | "getsockname" | "recv" | "recvfrom" | "recvmsg" => {
            Role::leaking(&[Net])
        }
        "connect" | "send" | "sendto" | "sendmsg" | "shutdown" | "epoll_wait" => Role::touching(&[Net]),
        "nanosleep" | "clock_nanosleep" | "usleep" | "sleep" | "poll" => Role::touching(&[Clock]),
        // A guest's files and its standard input are declared inputs.
        "read" | "readv" | "pread" => Role::touching(&[Fs]),
        "open" | "openat" | "opendir" | "stat" | "lstat" | "fstat" | "fstatat" | "statx" | "mkdir"
        | "mkdirat" | "rmdir" | "unlink" | "unlinkat" | "rename" | "renameat" | "link" | "linkat"
        | "symlink" | "readlink" => Role::touching(&[Clock, Fs]),
        // std's locks wait through this, which reads the clock only if it is given a deadline.
        "std::sys::pal::unix::futex::futex_wait" => Role::Cut,
        // These find a function by its name or its number, and would seem to call them all.
        "dlsym" | "__ndwasm_syscall" => Role::Cut,
        _ => return None,
    })
}
