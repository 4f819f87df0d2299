//! The one import, and the macros that make system calls through it.

#[link(wasm_import_module = "linux")]
unsafe extern "C" {
    #[link_name = "syscall"]
    pub fn host(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64;
}

/// Makes a system call, and runs the signal handlers that are due at its end.
#[inline(never)]
pub unsafe fn call(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64 {
    let answer = host(number, a, b, c, d, e, f);
    match crate::protocol::unflagged(answer) {
        None => answer,
        Some(_) => crate::signal::handlers::finish_call(answer, number, [a, b, c, d, e, f]),
    }
}

/// Makes a system call, and gives its result or a negative errno.
macro_rules! syscall {
    ($number:expr $(, $argument:expr)* $(,)?) => {{
        let all = [$($argument as i64,)* 0, 0, 0, 0, 0, 0];
        $crate::syscall::call($number, all[0], all[1], all[2], all[3], all[4], all[5])
    }};
}

/// Makes a system call, and gives its result, or sets errno and gives -1.
macro_rules! checked {
    ($($call:tt)*) => { $crate::errno::check(syscall!($($call)*)) as _ };
}

/// Defines functions that are one system call each. The compiler checks them against the `libc` crate's declarations,
/// since to the linker another signature is only worth a warning.
macro_rules! wrappers {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $number:ident($($argument:expr),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            checked!(libc::$number $(, $argument)*)
        }
        const _: unsafe extern "C" fn($($type),*) -> $result = libc::$name;
    )*};
}

/// The arguments that a variadic function has after its named ones. The caller packs them into memory, each with its own
/// alignment, and passes the address, or null if there are none.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Variadic(*const i64);

impl Variadic {
    /// The first of them. If that is an `int`, the upper half is arbitrary, as it is in a register.
    pub unsafe fn first(self) -> i64 {
        if self.0.is_null() { 0 } else { self.0.read_unaligned() }
    }
}

/// Tells the host that the program has asked for something that the sandbox lacks.
pub unsafe fn refuse(lack: crate::protocol::Lack) {
    syscall!(crate::protocol::REFUSE, lack);
}
