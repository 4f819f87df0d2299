//! Replacing the program, and waiting for children. The host refuses `fork`.

use super::environment;
use super::spawn::directories_for;
use crate::protocol::EXEC_SEARCHING;
use libc::{c_char, c_int, c_void, id_t, idtype_t, pid_t, rusage, siginfo_t};

wrappers! {
    fn fork() -> pid_t = SYS_fork();
    fn execve(path: *const c_char, arguments: *const *const c_char, variables: *const *const c_char) -> c_int =
        SYS_execve(path, arguments, variables);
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

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: *const c_char, arguments: *const *const c_char) -> c_int {
    execve(path, arguments, environment::list())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(file: *const c_char, arguments: *const *const c_char) -> c_int {
    execvpe(file, arguments, environment::list())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvpe(
    file: *const c_char,
    arguments: *const *const c_char,
    variables: *const *const c_char,
) -> c_int {
    checked!(
        EXEC_SEARCHING,
        file,
        arguments,
        variables,
        directories_for(file, || environment::listed(environment::list(), b"PATH="))
    )
}
