//! What the arguments of each system call are. Those that tell a reader nothing are left off the end.

use super::names::{self, Names};
use crate::wasm::abi::linux::protocol;
use crate::wasm::abi::linux::syscall::Syscall;
use syscalls::x86_64::Sysno;

/// Where a kind needs a length or a count, that is the next argument.
#[derive(Clone, Copy)]
pub enum Kind {
    Int,
    Long,
    Octal,
    Address,
    /// An argument that is not shown.
    Hidden,
    /// A descriptor or `AT_FDCWD`.
    Directory,
    Path,
    /// A list of C strings that ends with null.
    Strings,
    /// A text of the given length.
    Name,
    Data,
    /// The `iovec`s of a write.
    Buffers,
    Message,
    Named(Names),
    Flags(Names),
    OpenFlags,
    FutexOperation,
    Time,
    SocketAddress,
    /// An option of the level in the argument before.
    SocketOption,
    PollList,
    Event,
    Signal,
    SignalSet,
    Action,
    /// What the call has written there, if it has succeeded.
    Out(Written),
}

#[derive(Clone, Copy)]
pub enum Written {
    /// As many bytes or entries as the result says.
    Data,
    Buffers,
    Message,
    Events,
    Time,
    Int,
    TwoInts,
    /// The next argument points to its length.
    SocketAddress,
    WaitStatus,
}

/// The name and the arguments. `None` for a call that only serves the libc's own bookkeeping.
pub fn of(syscall: Syscall) -> Option<(&'static str, &'static [Kind])> {
    use Kind::*;
    if let Some(known) = syscall.known() {
        return Some((known.name(), of_linux(known)));
    }
    Some(match syscall.number {
        protocol::GET_VARIABLE => ("getenv", &[Name, Hidden, Out(Written::Data), Hidden]),
        protocol::SET_VARIABLE if syscall.args[2] == 0 => ("unsetenv", &[Name]),
        protocol::SET_VARIABLE => ("setenv", &[Name, Hidden, Name]),
        protocol::CLEAR_VARIABLES => ("clearenv", &[]),
        protocol::LIST_VARIABLES => ("environ", &[]),
        protocol::SIGNAL_THREAD => ("pthread_kill", &[Hidden, Hidden, Signal]),
        protocol::SPAWN => ("posix_spawn", &[Path, Strings]),
        protocol::EXEC_SEARCHING => ("execvp", &[Path, Strings]),
        protocol::FIRST.. => return None,
        _ => ("unknown", &[Address; 6]),
    })
}

fn of_linux(call: Sysno) -> &'static [Kind] {
    use Kind::*;
    use Sysno::*;
    const AT: Kind = Flags(names::AT_FLAGS);
    const CLOCK: Kind = Named(names::CLOCKS);
    const FAMILY: Kind = Named(names::FAMILIES);
    const FLAGS: Kind = Flags(names::OPEN_FLAGS);
    const MESSAGE: Kind = Flags(names::MESSAGE_FLAGS);
    const PEER: Kind = Out(Written::SocketAddress);
    const SOCKET: Kind = Flags(names::SOCKET_TYPES);
    match call {
        read => &[Int, Out(Written::Data), Long],
        pread64 => &[Int, Out(Written::Data), Long, Long],
        readv => &[Int, Out(Written::Buffers), Int],
        preadv | preadv2 => &[Int, Out(Written::Buffers), Int, Long],
        write => &[Int, Data, Long],
        pwrite64 => &[Int, Data, Long, Long],
        writev => &[Int, Buffers, Int],
        pwritev | pwritev2 => &[Int, Buffers, Int, Long],
        lseek => &[Int, Long, Named(names::WHENCE)],
        ftruncate => &[Int, Long],
        fallocate => &[Int, Int, Long, Long],
        sendfile => &[Int, Int, Address, Long],
        copy_file_range | splice => &[Int, Address, Int, Address, Long],
        getdents64 => &[Int, Address, Long],

        open => &[Path, OpenFlags, Octal],
        openat => &[Directory, Path, OpenFlags, Octal],
        stat | lstat | statfs | unlink | rmdir | chdir | memfd_create | chroot => &[Path],
        newfstatat => &[Directory, Path, Hidden, AT],
        statx | unlinkat => &[Directory, Path, AT],
        utimensat => &[Directory, Path, Address, AT],
        access | chmod | mkdir | creat | mknod => &[Path, Octal],
        faccessat | faccessat2 | fchmodat | mkdirat | mknodat => &[Directory, Path, Octal],
        chown | lchown => &[Path, Int, Int],
        fchownat => &[Directory, Path, Int, Int],
        truncate => &[Path, Long],
        rename | link | symlink => &[Path, Path],
        renameat | renameat2 | linkat => &[Directory, Path, Directory, Path],
        symlinkat => &[Path, Directory, Path],
        readlink => &[Path, Out(Written::Data), Hidden],
        readlinkat => &[Directory, Path, Out(Written::Data), Hidden],
        getcwd => &[Out(Written::Data), Hidden],
        umask => &[Octal],
        fchmod => &[Int, Octal],

        close | dup | fstat | fstatfs | fsync | fdatasync | fchdir | epoll_create | eventfd
        | timerfd_gettime => &[Int],
        dup2 | close_range | listen | inotify_rm_watch | pidfd_open | setpgid => &[Int, Int],
        dup3 => &[Int, Int, FLAGS],
        fcntl => &[Int, Named(names::FCNTL), Address],
        ioctl => &[Int, Named(names::IOCTL)],
        flock => &[Int, Flags(names::FLOCK)],
        pipe => &[Out(Written::TwoInts)],
        pipe2 => &[Out(Written::TwoInts), FLAGS],
        eventfd2 => &[Int, FLAGS],
        epoll_create1 | inotify_init1 => &[FLAGS],
        inotify_add_watch => &[Int, Path, Address],
        timerfd_create => &[CLOCK, FLAGS],
        timerfd_settime => &[Int, Int, Address],
        poll => &[PollList, Hidden, Int],
        ppoll => &[PollList, Hidden, Time],
        select | pselect6 => &[Int, Address, Address, Address, Address],
        epoll_ctl => &[Int, Named(names::EPOLL_OPERATIONS), Int, Event],
        epoll_wait | epoll_pwait => &[Int, Out(Written::Events), Int, Int],
        epoll_pwait2 => &[Int, Out(Written::Events), Int, Time],

        socket => &[FAMILY, SOCKET, Int],
        socketpair => &[FAMILY, SOCKET, Int, Out(Written::TwoInts)],
        bind | connect => &[Int, SocketAddress],
        accept | getsockname | getpeername => &[Int, PEER],
        accept4 => &[Int, PEER, Hidden, SOCKET],
        shutdown => &[Int, Named(names::SHUTDOWN)],
        sendto => &[Int, Data, Long, MESSAGE, SocketAddress],
        recvfrom => &[Int, Out(Written::Data), Long, MESSAGE, PEER],
        sendmsg => &[Int, Message, MESSAGE],
        recvmsg => &[Int, Out(Written::Message), MESSAGE],
        sendmmsg | recvmmsg => &[Int, Address, Int, MESSAGE],
        getsockopt | setsockopt => &[Int, Named(names::LEVELS), SocketOption, Out(Written::Int)],

        futex => &[Address, FutexOperation, Int],
        clock_gettime | clock_getres => &[CLOCK, Out(Written::Time)],
        nanosleep => &[Time],
        clock_nanosleep => &[CLOCK, Flags(&[(1, "TIMER_ABSTIME")]), Time],
        getrandom => &[Out(Written::Data), Long],

        execve => &[Path, Strings],
        wait4 => &[Int, Out(Written::WaitStatus), Flags(names::WAIT_FLAGS)],
        waitid => &[Named(names::ID_TYPES), Int, Hidden, Flags(names::WAIT_FLAGS)],
        exit | exit_group | getpgid | getsid | alarm | prctl | getitimer | setitimer | sched_getaffinity => {
            &[Int]
        }
        kill | tkill | rt_sigqueueinfo | pidfd_send_signal => &[Int, Signal],
        tgkill | rt_tgsigqueueinfo => &[Int, Int, Signal],
        rt_sigaction => &[Signal, Action],
        rt_sigprocmask => &[Named(names::MASK_CHANGES), SignalSet],
        rt_sigsuspend => &[SignalSet],
        rt_sigtimedwait => &[SignalSet, Hidden, Time],
        signalfd => &[Int, SignalSet],
        signalfd4 => &[Int, SignalSet, Hidden, FLAGS],

        getpid | gettid | getppid | getpgrp | getuid | geteuid | getgid | getegid | setsid | sched_yield
        | pause | fork | vfork | uname | sysinfo | gettimeofday | time | rt_sigpending => &[],
        _ => &[Address; 3],
    }
}
