//! What a program can ask about its machine and its own limits.

use crate::errno::{self, Result, decode};
use crate::heap::PAGE;
use crate::protocol::Lack;
use crate::syscall::refuse;
use crate::text::strings;
use crate::thread::{attributes, keys};
use core::mem::zeroed;
use libc::{
    EINVAL, c_char, c_int, c_long, c_uint, c_ulong, c_void, cpu_set_t, pid_t, rlimit, rusage, size_t,
    ssize_t, utsname,
};

/// The unit of `times`, in a second.
const CLOCK_TICKS: usize = 100;

wrappers! {
    fn uname(names: *mut utsname) -> c_int = SYS_uname(names);
    fn sethostname(name: *const c_char, len: size_t) -> c_int = SYS_sethostname(name, len);
    fn sysinfo(info: *mut libc::sysinfo) -> c_int = SYS_sysinfo(info);
    fn getrusage(who: c_int, usage: *mut rusage) -> c_int = SYS_getrusage(who, usage);
    fn getrlimit(resource: c_int, limit: *mut rlimit) -> c_int = SYS_prlimit64(0, resource, 0, limit);
    fn setrlimit(resource: c_int, limit: *const rlimit) -> c_int = SYS_prlimit64(0, resource, limit);
    fn prlimit(id: pid_t, resource: c_int, new: *const rlimit, old: *mut rlimit) -> c_int = SYS_prlimit64(id, resource, new, old);
    fn getrandom(buffer: *mut c_void, len: size_t, flags: c_uint) -> ssize_t = SYS_getrandom(buffer, len, flags);
    fn sched_yield() -> c_int = SYS_sched_yield();
    fn sched_setaffinity(id: pid_t, len: size_t, set: *const cpu_set_t) -> c_int = SYS_sched_setaffinity(id, len, set);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getentropy(buffer: *mut c_void, len: size_t) -> c_int {
    if len > 256 { errno::fail(libc::EIO) } else { getrandom(buffer, len, 0).min(0) as c_int }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sched_getaffinity(id: pid_t, len: size_t, set: *mut cpu_set_t) -> c_int {
    let written = decode(syscall!(libc::SYS_sched_getaffinity, id, len, set));
    errno::status(written.map(|written| set.cast::<u8>().add(written).write_bytes(0, len - written)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sched_getcpu() -> c_int {
    let mut cpu: c_int = 0;
    decode(syscall!(libc::SYS_getcpu, &raw mut cpu)).map_or_else(errno::fail, |_| cpu)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gethostname(buffer: *mut c_char, room: size_t) -> c_int {
    let mut names: utsname = zeroed();
    if uname(&mut names) != 0 {
        return -1;
    }
    let len = strings::bytes(names.nodename.as_ptr()).len() + 1;
    buffer.copy_from(names.nodename.as_ptr(), len.min(room));
    if len > room { errno::fail(libc::ENAMETOOLONG) } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpagesize() -> c_int {
    PAGE as c_int
}

unsafe fn cpu_count() -> Result<usize> {
    let mut set = [0_u64; 16];
    decode(syscall!(libc::SYS_sched_getaffinity, 0, size_of_val(&set), set.as_mut_ptr()))?;
    Ok(set.iter().map(|word| word.count_ones() as usize).sum())
}

unsafe fn soft_limit(resource: c_int) -> Result<usize> {
    let mut limit: rlimit = zeroed();
    decode(syscall!(libc::SYS_prlimit64, 0, resource, 0, &raw mut limit)).map(|_| limit.rlim_cur as usize)
}

unsafe fn memory_pages(bytes: impl Fn(&libc::sysinfo) -> c_ulong) -> Result<usize> {
    let mut info: libc::sysinfo = zeroed();
    decode(syscall!(libc::SYS_sysinfo, &raw mut info)).map(|_| bytes(&info) as usize / PAGE)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sysconf(name: c_int) -> c_long {
    /// The last name that glibc knows.
    const LAST_NAME: c_int = 250;
    let value = match name {
        libc::_SC_PAGESIZE => Ok(PAGE),
        libc::_SC_NPROCESSORS_CONF | libc::_SC_NPROCESSORS_ONLN => cpu_count(),
        libc::_SC_PHYS_PAGES => memory_pages(|info| info.totalram),
        libc::_SC_AVPHYS_PAGES => memory_pages(|info| info.freeram),
        libc::_SC_OPEN_MAX => soft_limit(libc::RLIMIT_NOFILE),
        libc::_SC_CHILD_MAX => soft_limit(libc::RLIMIT_NPROC),
        libc::_SC_CLK_TCK => Ok(CLOCK_TICKS),
        libc::_SC_ARG_MAX => Ok(2 << 20),
        libc::_SC_NGROUPS_MAX => Ok(65_536),
        libc::_SC_IOV_MAX | libc::_SC_GETPW_R_SIZE_MAX | libc::_SC_GETGR_R_SIZE_MAX => Ok(1_024),
        libc::_SC_LINE_MAX => Ok(2_048),
        libc::_SC_HOST_NAME_MAX => Ok(64),
        libc::_SC_LOGIN_NAME_MAX => Ok(256),
        libc::_SC_TTY_NAME_MAX => Ok(32),
        libc::_SC_THREAD_STACK_MIN => Ok(attributes::SMALLEST_REQUEST),
        libc::_SC_THREAD_KEYS_MAX => Ok(keys::MOST_KEYS),
        libc::_SC_THREAD_DESTRUCTOR_ITERATIONS => Ok(keys::ROUNDS),
        libc::_SC_VERSION | libc::_SC_THREADS | libc::_SC_MONOTONIC_CLOCK => Ok(200_809),
        // It has no fixed limit.
        libc::_SC_SYMLOOP_MAX => return -1,
        _ if (0..=LAST_NAME).contains(&name) => {
            refuse(Lack::Setting);
            Err(EINVAL)
        }
        _ => Err(EINVAL),
    };
    value.map_or_else(|error| errno::fail(error).into(), |value| value as c_long)
}

/// A program here has no ELF headers and no vDSO, so most entries are missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getauxval(key: c_ulong) -> c_ulong {
    match key {
        libc::AT_PAGESZ => PAGE as c_ulong,
        libc::AT_CLKTCK => CLOCK_TICKS as c_ulong,
        libc::AT_UID | libc::AT_EUID => super::ids::getuid().into(),
        libc::AT_GID | libc::AT_EGID => super::ids::getgid().into(),
        libc::AT_SECURE | libc::AT_HWCAP | libc::AT_HWCAP2 => 0,
        _ => {
            errno::set(libc::ENOENT);
            0
        }
    }
}
