//! What the families share: printing, errors of C functions, and a directory to work in.

use std::ffi::{c_char, CStr};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, io, process};

/// Prints each expression with its value.
macro_rules! show {
    ($($value:expr),+ $(,)?) => {{ $(println!("{} = {:?}", stringify!($value), $value);)+ }};
}

/// An address that is mapped on no Linux.
pub const BAD: *mut libc::c_void = 8 as *mut _;

/// The result of a C function that gives -1 and sets errno.
pub fn c(result: impl TryInto<i64>) -> Result<i64, String> {
    match result.try_into().ok().unwrap() {
        -1 => Err(last_error()),
        value => Ok(value),
    }
}

pub fn last_error() -> String {
    io::Error::last_os_error().to_string()
}

/// Whether a call of std has worked, or else how it has failed.
pub fn done<T>(result: io::Result<T>) -> Result<(), String> {
    result.map(drop).map_err(|error| error.to_string())
}

pub unsafe fn text(string: *const c_char) -> Option<String> {
    (!string.is_null()).then(|| CStr::from_ptr(string).to_string_lossy().into_owned())
}

/// Keeps other tests from running while this one changes what the whole process shares.
pub fn alone() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The sandbox has an ordinary user, so a test that starts as root becomes one. The bare system calls change only the
/// calling thread and those that it spawns.
pub fn as_ordinary_user() {
    const NOBODY: libc::c_long = 65_534;
    unsafe {
        if libc::geteuid() == 0 {
            assert_eq!(libc::syscall(libc::SYS_setgroups, 0_usize, 0_usize), 0);
            assert_eq!(libc::syscall(libc::SYS_setresgid, NOBODY, NOBODY, NOBODY), 0);
            assert_eq!(libc::syscall(libc::SYS_setresuid, NOBODY, NOBODY, NOBODY), 0);
        }
    }
}

/// An ordinary user's new directory, which is the working directory for as long as this lives.
pub struct Scratch {
    pub path: PathBuf,
    before: PathBuf,
    _alone: MutexGuard<'static, ()>,
}

pub fn scratch() -> Scratch {
    let (_alone, before) = (alone(), env::current_dir().unwrap());
    as_ordinary_user();
    unsafe { libc::umask(0o022) };
    let path = fs::canonicalize("/tmp").unwrap().join(format!("same-as-linux-{}", process::id()));
    fs::create_dir(&path).unwrap();
    env::set_current_dir(&path).unwrap();
    Scratch { path, before, _alone }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The user may not be allowed back to where root started.
        env::set_current_dir(&self.before).or_else(|_| env::set_current_dir("/")).unwrap();
        fs::remove_dir_all(&self.path).unwrap();
    }
}

/// The time on `clock` so many milliseconds from now.
pub fn after(clock: libc::clockid_t, millis: i64) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    assert_eq!(unsafe { libc::clock_gettime(clock, &mut time) }, 0);
    let nanos = time.tv_nsec + millis * 1_000_000;
    libc::timespec { tv_sec: time.tv_sec + nanos / 1_000_000_000, tv_nsec: nanos % 1_000_000_000 }
}
