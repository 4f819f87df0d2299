//! Starting other programs and waiting for them. The host refuses to start any.

use crate::errno::{self, decode};
use libc::{c_char, c_int, c_void, id_t, idtype_t, pid_t, rusage, siginfo_t};

wrappers! {
    fn fork() -> pid_t = SYS_fork();
    fn execve(path: *const c_char, arguments: *const *const c_char, variables: *const *const c_char) -> c_int =
        SYS_execve(path, arguments, variables);
    fn execv(path: *const c_char, arguments: *const *const c_char) -> c_int = SYS_execve(path, arguments);
    fn execvp(file: *const c_char, arguments: *const *const c_char) -> c_int = SYS_execve(file, arguments);
    fn execvpe(file: *const c_char, arguments: *const *const c_char, variables: *const *const c_char) -> c_int =
        SYS_execve(file, arguments, variables);
    fn fexecve(fd: c_int, arguments: *const *const c_char, variables: *const *const c_char) -> c_int =
        SYS_execveat(fd, c"".as_ptr(), arguments, variables, libc::AT_EMPTY_PATH);
    fn wait(status: *mut c_int) -> pid_t = SYS_wait4(-1, status);
    fn waitpid(id: pid_t, status: *mut c_int, flags: c_int) -> pid_t = SYS_wait4(id, status, flags);
    fn wait4(id: pid_t, status: *mut c_int, flags: c_int, usage: *mut rusage) -> pid_t = SYS_wait4(id, status, flags, usage);
    fn waitid(kind: idtype_t, id: id_t, info: *mut siginfo_t, flags: c_int) -> c_int = SYS_waitid(kind, id, info, flags);
}

/// No `fork` succeeds, so the handlers would never be due.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_atfork(
    _before: *const c_void,
    _in_parent: *const c_void,
    _in_child: *const c_void,
) -> c_int {
    0
}

/// Defines functions that lead up to a spawn, each as the refusal of that.
macro_rules! refused {
    ($($name:ident($($type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($(_: $type),*) -> c_int {
            errno::number(decode(syscall!(libc::SYS_vfork)))
        }
    )*};
}

type Pointer = *const c_void;

refused! {
    posix_spawn(Pointer, Pointer, Pointer, Pointer, Pointer, Pointer);
    posix_spawnp(Pointer, Pointer, Pointer, Pointer, Pointer, Pointer);
    posix_spawn_file_actions_init(Pointer);
    posix_spawn_file_actions_destroy(Pointer);
    posix_spawn_file_actions_addchdir_np(Pointer, Pointer);
    posix_spawn_file_actions_addclose(Pointer, c_int);
    posix_spawn_file_actions_adddup2(Pointer, c_int, c_int);
    posix_spawn_file_actions_addopen(Pointer, c_int, Pointer, c_int, libc::mode_t);
    posix_spawnattr_init(Pointer);
    posix_spawnattr_destroy(Pointer);
    posix_spawnattr_setflags(Pointer, libc::c_short);
    posix_spawnattr_setpgroup(Pointer, pid_t);
    posix_spawnattr_setsigdefault(Pointer, Pointer);
    posix_spawnattr_setsigmask(Pointer, Pointer);
}
