//! The ids of the process, its user and its groups.

use libc::{c_int, gid_t, id_t, pid_t, size_t, uid_t};

wrappers! {
    fn getpid() -> pid_t = SYS_getpid();
    fn getppid() -> pid_t = SYS_getppid();
    fn getpgrp() -> pid_t = SYS_getpgid(0);
    fn getpgid(id: pid_t) -> pid_t = SYS_getpgid(id);
    fn setpgid(id: pid_t, group: pid_t) -> c_int = SYS_setpgid(id, group);
    fn getsid(id: pid_t) -> pid_t = SYS_getsid(id);
    fn setsid() -> pid_t = SYS_setsid();
    fn getuid() -> uid_t = SYS_getuid();
    fn geteuid() -> uid_t = SYS_geteuid();
    fn getgid() -> gid_t = SYS_getgid();
    fn getegid() -> gid_t = SYS_getegid();
    fn getresuid(real: *mut uid_t, effective: *mut uid_t, saved: *mut uid_t) -> c_int = SYS_getresuid(real, effective, saved);
    fn getresgid(real: *mut gid_t, effective: *mut gid_t, saved: *mut gid_t) -> c_int = SYS_getresgid(real, effective, saved);
    fn getgroups(room: c_int, groups: *mut gid_t) -> c_int = SYS_getgroups(room, groups);
    fn setuid(id: uid_t) -> c_int = SYS_setuid(id);
    fn setgid(id: gid_t) -> c_int = SYS_setgid(id);
    fn seteuid(id: uid_t) -> c_int = SYS_setresuid(-1, id, -1);
    fn setegid(id: gid_t) -> c_int = SYS_setresgid(-1, id, -1);
    fn setreuid(real: uid_t, effective: uid_t) -> c_int = SYS_setreuid(real, effective);
    fn setregid(real: gid_t, effective: gid_t) -> c_int = SYS_setregid(real, effective);
    fn setresuid(real: uid_t, effective: uid_t, saved: uid_t) -> c_int = SYS_setresuid(real, effective, saved);
    fn setresgid(real: gid_t, effective: gid_t, saved: gid_t) -> c_int = SYS_setresgid(real, effective, saved);
    fn setgroups(count: size_t, groups: *const gid_t) -> c_int = SYS_setgroups(count, groups);
    fn unshare(flags: c_int) -> c_int = SYS_unshare(flags);
    fn setns(fd: c_int, kind: c_int) -> c_int = SYS_setns(fd, kind);
    fn setpriority(kind: c_int, id: id_t, niceness: c_int) -> c_int = SYS_setpriority(kind, id, niceness);
}

/// The system call gives 20 minus the niceness, so that no result looks like an error.
#[unsafe(no_mangle)]
unsafe extern "C" fn getpriority(kind: c_int, id: id_t) -> c_int {
    crate::errno::decode(syscall!(libc::SYS_getpriority, kind, id))
        .map_or_else(crate::errno::fail, |answer| 20 - answer as c_int)
}
