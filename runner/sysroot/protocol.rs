//! What the guest's libc and test runner ask of the host besides Linux's own system calls.
//!
//! The host, the libc and the test runner all include this file. Each call goes through the one import,
//! `linux.syscall(number, a, b, c, d, e, f)`, whose arguments and result have 64 bits. As on Linux, an error is a
//! negative errno. A text is an address and a length, with no zero at its end.

/// Linux's own numbers end far below this.
pub const FIRST: i64 = 10_000;

/// `(buffer, room)`: gives the length of the program's arguments, each with a zero after it, and writes them if they fit.
pub const ARGUMENTS: i64 = FIRST;
/// `(name, length, buffer, room)`: gives the length of an environment variable's value, and writes it if it fits.
/// `ENOENT` if it is not set.
pub const GET_VARIABLE: i64 = FIRST + 1;
/// `(name, length, value, length, overwrites)`: sets an environment variable. A null `value` unsets it.
pub const SET_VARIABLE: i64 = FIRST + 2;
/// `()`: unsets all environment variables.
pub const CLEAR_VARIABLES: i64 = FIRST + 3;
/// `(buffer, room)`: gives the length of all `NAME=value`, each with a zero after it, and writes them if they fit.
pub const LIST_VARIABLES: i64 = FIRST + 4;

/// `(argument, stack's top, stack's bottom, word)`: starts a thread in the export [`THREAD_START`], on that stack. Once
/// that function has returned, the host clears the 32-bit `word` and wakes whoever waits on it. Gives the thread's id.
pub const START_THREAD: i64 = FIRST + 5;
/// The export in which a new thread begins. It takes the argument of [`START_THREAD`].
pub const THREAD_START: &str = "__ndwasm_thread_start";
/// The export that makes `environ` point to this world's variables. The host has the guest call it before each read of
/// `environ` outside the function itself. It takes and gives nothing.
pub const REFRESH_ENVIRON: &str = "__ndwasm_refresh_environ";

/// `(lack)`: notes that the libc is refusing a call for want of this [`Lack`].
pub const REFUSE: i64 = FIRST + 6;
/// `(seconds, is_local, is_summer, info)`: writes the [`ZoneInfo`] for a time since 1970, in the zone that `TZ` names. If the
/// time `is_local`, then `is_summer` is its `tm_isdst`.
pub const TIME_ZONE: i64 = FIRST + 7;

/// `(path, argv, envp, directories, options)`: starts a child process, and gives its id. The program is looked for in
/// `directories`, which are like `PATH`, unless that is null. `options` are six longs: the flags of
/// `posix_spawnattr_setflags`, the group, the default signals, the signal mask, and the address and count of the
/// [`file_action`]s.
pub const SPAWN: i64 = FIRST + 20;
/// A flag of `posix_spawnattr_setflags` that ndwasm's std uses: `posix_spawnp` then looks on the `PATH` that the child gets.
pub const SEARCHES_CHILDS_PATH: i16 = 0x4000;

/// `(path, argv, envp, directories)`: `execve` for a program that is looked for in the same way.
pub const EXEC_SEARCHING: i64 = FIRST + 21;

/// `()`: gives how many bytes of its heap this process is to leave unused, so that it has addresses of its own.
pub const ADDRESS_OFFSET: i64 = FIRST + 22;

/// A file action is five longs: one of these, a descriptor, the address of a path, and two numbers.
pub mod file_action {
    pub const CLOSE: u64 = 0;
    /// The first number is the new descriptor.
    pub const DUPLICATE: u64 = 1;
    /// The numbers are the flags and the mode of `open`.
    pub const OPEN: u64 = 2;
    pub const CHANGE_DIRECTORY: u64 = 3;
    pub const CHANGE_TO_OPEN_DIRECTORY: u64 = 4;
}

/// `(begins)`: says that the caller begins to run another thread inline, or has finished that. The inline thread has a
/// signal mask and pending signals of its own. The one that runs it is then its outer thread.
pub const INLINE_THREAD: i64 = FIRST + 30;
/// `(thread, is_inline, signal)`: sends a signal to a thread of the caller's process, which is named by what
/// [`START_THREAD`] gave, or by zero for the main thread.
pub const SIGNAL_THREAD: i64 = FIRST + 31;
/// `(delivery)`: if a handler is due, takes its signal, sets the mask for it, writes the [`Delivery`] and gives 1.
pub const NEXT_SIGNAL: i64 = FIRST + 32;
/// `(mask, is_for_outer)`: says that a handler has returned. Both are its [`Delivery`]'s.
pub const END_HANDLER: i64 = FIRST + 33;
/// The export that runs the handlers which are due. The host has a running thread call it now and then, since that may
/// never make a system call. It takes and gives nothing.
pub const HANDLE_SIGNALS: &str = "__ndwasm_handle_signals";

/// In a flagged answer: the call has no result yet, and is to be made again after the handlers. It is below every errno.
pub const AGAIN: i64 = -4_096;

/// An answer that also says that a handler is due. It lies below [`AGAIN`], where no result does. `None` for the few
/// largest offsets in a file, for which there is no room.
pub fn flagged(answer: i64) -> Option<i64> {
    (AGAIN..i64::MAX + 2 * AGAIN).contains(&answer).then(|| i64::MIN + (answer - AGAIN))
}

/// What [`flagged`] has made this from. `None` for a plain answer.
pub fn unflagged(answer: i64) -> Option<i64> {
    (answer < AGAIN).then(|| answer - i64::MIN + AGAIN)
}

/// A handler to run.
#[repr(C)]
pub struct Delivery {
    pub handler: u64,
    /// How many arguments it takes.
    pub parameters: u64,
    /// The mask to go back to.
    pub mask: u64,
    /// Whether it is to run as the outer thread, and not as the inline one.
    pub is_for_outer: u64,
    /// A `siginfo_t`.
    pub info: [u8; 128],
}

/// What the libc refuses by itself, with no system call that the host could refuse.
#[derive(Clone, Copy)]
pub enum Lack {
    FixedMapping,
    Remapping,
    NameLookup,
    SharedLibrary,
    Setting,
    ThreadExit,
}

impl Lack {
    /// Each with the words that follow "it needs" in a report.
    pub const ALL: [(Lack, &str); 6] = [
        (Lack::FixedMapping, "a mapping at an address of its own choice"),
        (Lack::Remapping, "a form of `mremap`"),
        (Lack::NameLookup, "a name server or a list of services"),
        (Lack::SharedLibrary, "a shared library"),
        (Lack::Setting, "a value of `sysconf`"),
        (Lack::ThreadExit, "`pthread_exit` in the main thread or a test's own"),
    ];
}

/// A time zone at one moment.
#[repr(C)]
pub struct ZoneInfo {
    /// The moment, in seconds since 1970 in UTC.
    pub time: i64,
    /// The seconds by which local time is ahead.
    pub offset: i32,
    pub is_summer: i32,
    /// With a zero after it.
    pub abbreviation: [u8; 16],
}
