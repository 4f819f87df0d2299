//! Linux's numbers for the kernel's error codes.

use ndwasm_kernel::Errno;

pub fn number(errno: Errno) -> i64 {
    match errno {
        Errno::Perm => 1,
        Errno::Noent => 2,
        Errno::Srch => 3,
        Errno::Intr => 4,
        Errno::Nxio => 6,
        Errno::TooBig => 7,
        Errno::Noexec => 8,
        Errno::Badf => 9,
        Errno::Child => 10,
        Errno::Again => 11,
        Errno::Nomem => 12,
        Errno::Acces => 13,
        Errno::Fault => 14,
        Errno::Busy => 16,
        Errno::Exist => 17,
        Errno::Xdev => 18,
        Errno::Nodev => 19,
        Errno::Notdir => 20,
        Errno::Isdir => 21,
        Errno::Inval => 22,
        Errno::Notty => 25,
        Errno::Txtbsy => 26,
        Errno::Fbig => 27,
        Errno::Nospc => 28,
        Errno::Spipe => 29,
        Errno::Range => 34,
        Errno::Nametoolong => 36,
        Errno::Nolck => 37,
        Errno::Nosys => 38,
        Errno::Notempty => 39,
        Errno::Loop => 40,
        Errno::Overflow => 75,
        Errno::Ilseq => 84,
        Errno::Notsup => 95,
        Errno::Timedout => 110,
    }
}
