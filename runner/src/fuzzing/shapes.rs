//! The shapes of the calls on sockets, pipes, signals and children. Chance alone would not get past their checks, since
//! those want several fitting arguments at once.

use crate::wasm::linux_protocol::{END_HANDLER, INLINE_THREAD, SIGNAL_THREAD, SPAWN};
use syscalls::x86_64::Sysno;

/// Where [`structures`] lie, each in a slot of this size.
pub const STRUCTURES_AT: u64 = 3 << 12;
pub const SLOT: u64 = 128;
/// Memory that nothing else is in.
const SPACE: u64 = 4 << 12;

const fn slot(index: u64) -> u64 {
    STRUCTURES_AT + SLOT * index
}

pub const LOOPBACK: u64 = slot(0);
pub const ALARM_HANDLER: u64 = slot(12);
pub const EVERY_SECOND: u64 = slot(11);
pub const ALL_SIGNALS: u64 = slot(9);

/// What an argument may be.
pub type Choices = &'static [u64];

const FD: Choices = &[0, 1, 4, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22];
const BUFFER: Choices = &[SPACE];
const OUT: Choices = &[SPACE, 0];
const LENGTH: Choices = &[0, 1, 8, 128, 4_096, 4_097, 40_000];
const SMALL: Choices = &[0, 1, 2, 3];
const ADDRESS: Choices = &[0, slot(0), slot(1), slot(2), slot(3), slot(4), slot(5), slot(6)];
const ADDRESS_LENGTH: Choices = &[2, 4, 16, 28, 110];
const NUMBER: Choices = &[slot(7), slot(8), slot(9), slot(21)];
const TIME: Choices = &[0, slot(10), slot(11)];
const MILLIS: Choices = &[0, 1, u64::MAX];
const SET: Choices = &[0, slot(7), slot(8), slot(9)];
const SET_SIZE: Choices = &[8];
const SIGNAL: Choices = &[0, 10, 13, 14, 17, 18, 23, 40];
const OPEN_FLAGS: Choices = &[0, 0o4_000, 0o2_000_000, 0o40_000];
const SOCKET_TYPE: Choices = &[1, 2, 5, 0o4_001, 0o4_002];
const MESSAGE_FLAGS: Choices = &[0, 1, 2, 0x20, 0x40, 0x100, 0x102, 0x2000, 0x4000, 0x8000, 0x1_0000];
const MESSAGE: Choices = &[slot(15), slot(16)];
const OPTION: Choices = &[1, 2, 3, 4, 6, 7, 8, 9, 10, 13, 15, 16, 17, 18, 20, 21, 25, 26, 35];
const LEVEL: Choices = &[0, 1, 1, 6, 41];
const PROCESS: Choices = &[0, 1, u64::MAX];
const PATH: Choices = &[slot(4) + 2, slot(22), slot(23)];

const fn linux(call: Sysno) -> i64 {
    call as i64
}

pub const SHAPES: &[(i64, &[Choices])] = &[
    (linux(Sysno::read), &[FD, BUFFER, LENGTH]),
    (linux(Sysno::write), &[FD, BUFFER, LENGTH]),
    (linux(Sysno::readv), &[FD, &[slot(14)], SMALL]),
    (linux(Sysno::writev), &[FD, &[slot(14)], SMALL]),
    (linux(Sysno::close), &[FD]),
    (linux(Sysno::dup2), &[FD, FD]),
    (linux(Sysno::fstat), &[FD, BUFFER]),
    (linux(Sysno::fcntl), &[FD, &[4, 1_031, 1_032], &[0, 0o4_000, 1 << 20]]),
    (linux(Sysno::ioctl), &[FD, &[0x541b, 0x5411, 0x5421, 0x8905], NUMBER]),
    (linux(Sysno::pipe2), &[BUFFER, OPEN_FLAGS]),
    (linux(Sysno::mknod), &[PATH, &[0o10_600, 0o140_600]]),
    (linux(Sysno::open), &[PATH, &[0, 2, 0o4_000, 0o4_001, 0o1_102]]),
    (linux(Sysno::unlink), &[PATH]),
    (linux(Sysno::splice), &[FD, &[0], FD, &[0], LENGTH, SMALL]),
    (linux(Sysno::tee), &[FD, FD, LENGTH, SMALL]),
    (linux(Sysno::sendfile), &[FD, FD, &[0], LENGTH]),
    (linux(Sysno::eventfd2), &[SMALL, &[0, 1, 0o4_000]]),
    (linux(Sysno::timerfd_create), &[SMALL, OPEN_FLAGS]),
    (linux(Sysno::timerfd_settime), &[FD, SMALL, TIME, OUT]),
    (linux(Sysno::inotify_add_watch), &[FD, PATH, &[0xfff, 0x8000_0fff, 0x2000_0001]]),
    (linux(Sysno::inotify_rm_watch), &[FD, SMALL]),
    (linux(Sysno::epoll_create1), &[&[0]]),
    (linux(Sysno::epoll_ctl), &[FD, SMALL, FD, &[slot(18), slot(19), slot(9)]]),
    (linux(Sysno::epoll_pwait), &[FD, BUFFER, SMALL, MILLIS, SET, SET_SIZE]),
    (linux(Sysno::ppoll), &[&[slot(20)], SMALL, TIME, SET, SET_SIZE]),
    (linux(Sysno::pselect6), &[&[0, 12, 20], SET, SET, SET, TIME]),
    (linux(Sysno::socket), &[&[1, 2, 10], SOCKET_TYPE]),
    (linux(Sysno::socketpair), &[&[1], SOCKET_TYPE, &[0], BUFFER]),
    (linux(Sysno::bind), &[FD, ADDRESS, ADDRESS_LENGTH]),
    (linux(Sysno::connect), &[FD, ADDRESS, ADDRESS_LENGTH]),
    (linux(Sysno::listen), &[FD, SMALL]),
    (linux(Sysno::accept4), &[FD, OUT, NUMBER, OPEN_FLAGS]),
    (linux(Sysno::shutdown), &[FD, SMALL]),
    (linux(Sysno::getsockname), &[FD, BUFFER, NUMBER]),
    (linux(Sysno::getpeername), &[FD, BUFFER, NUMBER]),
    (linux(Sysno::setsockopt), &[FD, LEVEL, OPTION, NUMBER, &[4, 8, 16]]),
    (linux(Sysno::getsockopt), &[FD, LEVEL, OPTION, BUFFER, NUMBER]),
    (linux(Sysno::sendto), &[FD, BUFFER, LENGTH, MESSAGE_FLAGS, ADDRESS, ADDRESS_LENGTH]),
    (linux(Sysno::recvfrom), &[FD, BUFFER, LENGTH, MESSAGE_FLAGS, OUT, NUMBER]),
    (linux(Sysno::sendmsg), &[FD, MESSAGE, MESSAGE_FLAGS]),
    (linux(Sysno::recvmsg), &[FD, MESSAGE, MESSAGE_FLAGS]),
    (linux(Sysno::sendmmsg), &[FD, MESSAGE, SMALL, MESSAGE_FLAGS]),
    (linux(Sysno::recvmmsg), &[FD, MESSAGE, SMALL, MESSAGE_FLAGS, TIME]),
    (linux(Sysno::nanosleep), &[TIME, OUT]),
    (linux(Sysno::rt_sigaction), &[SIGNAL, &[slot(12), slot(13), slot(7)], OUT, SET_SIZE]),
    (linux(Sysno::rt_sigprocmask), &[SMALL, SET, OUT, SET_SIZE]),
    (linux(Sysno::rt_sigtimedwait), &[SET, OUT, TIME, SET_SIZE]),
    (linux(Sysno::rt_sigsuspend), &[SET, SET_SIZE]),
    (linux(Sysno::signalfd4), &[&[u64::MAX, 18], SET, SET_SIZE, OPEN_FLAGS]),
    (linux(Sysno::setitimer), &[&[0], TIME, OUT]),
    (linux(Sysno::kill), &[PROCESS, SIGNAL]),
    (linux(Sysno::wait4), &[PROCESS, OUT, SMALL]),
    (SIGNAL_THREAD, &[&[0, 1], SMALL, SIGNAL]),
    (INLINE_THREAD, &[SMALL]),
    (END_HANDLER, &[SMALL, SMALL]),
    (SPAWN, &[PATH, &[0, slot(14)], &[0, slot(14)], &[0], &[SPACE, slot(24), slot(25)]]),
];

/// What the slots hold at the start, in words of 64 bits.
pub fn structures() -> Vec<Vec<u64>> {
    let ip = |port: u16, address: [u8; 4]| {
        vec![2 | u64::from(port.swap_bytes()) << 16 | u64::from(u32::from_le_bytes(address)) << 32]
    };
    let text = |bytes: &[u8]| {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        bytes.chunks(8).map(word).collect()
    };
    vec![
        // Addresses: of IPv4, of IPv6, of Unix sockets with a path and with an abstract name, and none.
        ip(8_000, [127, 0, 0, 1]),
        ip(0, [0, 0, 0, 0]),
        ip(8_000, [224, 0, 0, 1]),
        vec![10 | u64::from(8_000_u16.swap_bytes()) << 16, 0, 1 << 56],
        text(b"\x01\0a"),
        text(b"\x01\0\0a"),
        vec![],
        // Numbers, which also serve as sets.
        vec![1],
        vec![128],
        vec![u64::MAX],
        // Times, which also serve as timers.
        vec![0, 1_000, 0, 1_000],
        vec![1, 0, 1, 0],
        // Actions: a handler, and one that has SA_RESTART, SA_NODEFER and SA_RESETHAND.
        vec![2],
        vec![2, 0xd000_0000],
        // Three buffers, a message with an address, and one that passes the descriptors in the slot after it.
        vec![SPACE, 3, SPACE, 0, SPACE, 9_000],
        vec![slot(0), 16, slot(14), 3],
        vec![0, 0, slot(14), 1, slot(17), 24],
        vec![24, 1 | 1 << 32, 9 | 16 << 32],
        // Events of epoll: on a level, and once on an edge. Then entries for `poll`.
        vec![0x2007],
        vec![0xc000_0005],
        vec![7 | 1 << 32, 12 | 4 << 32, 16 | 7 << 32],
        vec![],
        text(b"/proc/self/exe"),
        text(b"."),
        // The options of a spawn, with and without file actions, and those actions.
        vec![0x8e, 0, u64::MAX, u64::MAX],
        vec![2, 0, 0, 0, slot(26), 3],
        vec![1, 8, 0, 1, 0, 0, 7, 0, 0, 0, 2, 9, slot(4) + 2, 0o102, 0o600],
    ]
}
