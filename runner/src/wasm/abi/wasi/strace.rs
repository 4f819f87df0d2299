//! Puts WASI's system calls into words.

use crate::wasm::abi::strace::{SHOWN_PATH, Text, Try};
use crate::wasm::exec::host::host_call::Attempt;
use crate::wasm::exec::state::HostCall;
use wasmtime::Result;
use wasmtime_wasi::p1::types::Errno;

#[derive(Clone, Copy)]
enum Kind {
    Int,
    Hidden,
    /// The next argument is its length.
    Path,
    /// The `iovec`s of a write. The next argument is their count.
    Buffers,
    /// Those of a read, whose length the last argument points to.
    Filled,
    Clock,
    OpenFlags,
    /// The call writes a number of 32 or 64 bits there.
    OutInt,
    OutLong,
}

/// Arguments that tell a reader nothing are left off the end.
fn signature(name: &str) -> &'static [Kind] {
    use Kind::*;
    match name {
        "fd_read" => &[Int, Filled, Hidden, OutInt],
        "fd_pread" => &[Int, Filled, Hidden, Int, OutInt],
        "fd_write" => &[Int, Buffers, Hidden, OutInt],
        "fd_pwrite" => &[Int, Buffers, Hidden, Int, OutInt],
        "fd_seek" => &[Int, Int, Int, OutLong],
        "fd_tell" => &[Int, OutLong],
        "fd_renumber" | "fd_filestat_set_size" | "fd_fdstat_set_flags" | "sock_shutdown" => &[Int, Int],
        "fd_allocate" => &[Int, Int, Int],
        "path_open" => &[Int, Hidden, Path, Hidden, OpenFlags, Hidden, Hidden, Hidden, OutInt],
        "path_filestat_get" | "path_filestat_set_times" => &[Int, Hidden, Path],
        "path_create_directory" | "path_remove_directory" | "path_unlink_file" | "path_readlink" => {
            &[Int, Path]
        }
        "path_rename" => &[Int, Path, Hidden, Int, Path],
        "path_link" => &[Int, Hidden, Path, Hidden, Int, Path],
        "path_symlink" => &[Path, Hidden, Int, Path],
        "clock_time_get" => &[Clock, Hidden, OutLong],
        "clock_res_get" => &[Clock, OutLong],
        "poll_oneoff" => &[Hidden, Hidden, Int, OutInt],
        "random_get" => &[Hidden, Int],
        "args_get" | "args_sizes_get" | "environ_get" | "environ_sizes_get" | "sched_yield" => &[],
        // A descriptor, an exit code or a signal.
        _ => &[Int],
    }
}

/// What a binding gives: an errno, or nothing for a call that never returns.
pub trait Returned {
    fn errno(&self) -> i32;
}

impl Returned for i32 {
    fn errno(&self) -> i32 {
        *self
    }
}

impl Returned for () {
    fn errno(&self) -> i32 {
        0
    }
}

#[cold]
pub fn list(
    call: &mut HostCall,
    attempt: Try,
    name: &str,
    args: &[i64],
    answer: &Result<Attempt<impl Returned>>,
) {
    let result = match answer {
        Ok(Attempt::Done(value)) => Some(match Errno::try_from(value.errno()) {
            Ok(errno) if errno != Errno::Success => Text::plain(format!("E{errno:?}").to_uppercase()),
            _ => Text::plain(value.errno()),
        }),
        Ok(Attempt::Again) => None,
        Err(error) => Some(Text::plain(format_args!("? ({})", error.root_cause()))),
    };
    let has_succeeded = matches!(answer, Ok(Attempt::Done(value)) if value.errno() == 0);
    let text = |call: &HostCall| {
        let shown = signature(name).iter().enumerate().filter(|(_, kind)| !matches!(kind, Kind::Hidden));
        let arguments = shown.map(|(index, kind)| argument(call, *kind, args.get(index..)?, has_succeeded));
        Text::joined(format_args!("{name}("), arguments.map(|it| it.unwrap_or_else(|| Text::plain('_'))), ")")
    };
    attempt.end(call, text, result);
}

/// The first of `args`. `None` if it points outside the guest's memory, or to what the call has not written.
fn argument(call: &HostCall, kind: Kind, args: &[i64], has_succeeded: bool) -> Option<Text> {
    const CLOCKS: &[(u64, &str)] =
        &[(0, "REALTIME"), (1, "MONOTONIC"), (2, "PROCESS_CPUTIME"), (3, "THREAD_CPUTIME")];
    const OPEN_FLAGS: &[(u64, &str)] = &[(1, "CREAT"), (2, "DIRECTORY"), (4, "EXCL"), (8, "TRUNC")];
    let (memory, word) = (&call.memory, |index: usize| args.get(index).map(|value| *value as u32));
    let (value, written) = (word(0)?, |address: u32| Some(address).filter(|_| has_succeeded));
    let buffers = |len: u64| {
        Text::gathered(word(1)?.into(), len, |index| {
            let field = |field| memory.word(value, 2 * index as u32 + field).ok();
            memory.bytes(field(0)?, field(1)?).ok()
        })
    };
    match kind {
        Kind::Int | Kind::Hidden => Some(Text::plain(args[0])),
        Kind::Path => Some(Text::quoted(memory.bytes(value, word(1)?).ok()?, SHOWN_PATH)),
        Kind::Buffers => buffers(u64::MAX),
        Kind::Filled => buffers(memory.word(written(word(args.len() - 1)?)?, 0).ok()?.into()),
        Kind::Clock => Some(Text::named(value.into(), CLOCKS)),
        Kind::OpenFlags => Some(Text::flags(value.into(), OPEN_FLAGS)),
        Kind::OutInt => Text::list(1, |_| Some(Text::plain(memory.word(written(value)?, 0).ok()?))),
        Kind::OutLong => {
            Text::list(1, |_| Some(Text::plain(u64::from_le_bytes(memory.array(written(value)?).ok()?))))
        }
    }
}
