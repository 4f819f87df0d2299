//! Draws file calls as plain data, which can be made on any Linux.
//!
//! They leave out what differs between file systems or between recent kernels, such as a directory's size and its
//! positions, holes, `fchmodat2`, and `O_CREAT` with `O_DIRECTORY`.

use crate::wasm::abi::linux::conformance::call::Arg::{self, Bytes, Number};
use crate::wasm::abi::linux::conformance::call::{Call, call, longs, room};
use fastrand::Rng;
use syscalls::x86_64::Sysno;

/// A path with `..` gets one level higher at most, and a sequence has no more of them than this. Links have none, and no
/// path is absolute. So calls that start deeper than this in a directory never leave it.
pub const MOST_ASCENTS: usize = 3;

const AT_FDCWD: i64 = -100;
const AT_SYMLINK_NOFOLLOW: i64 = 0x100;
const AT_EMPTY_PATH: i64 = 0x1000;

struct Drawer {
    rng: Rng,
    ascents: usize,
}

/// The first few calls open files, so that later ones have descriptors to work on.
pub fn sequence(seed: u64) -> Vec<Call> {
    let mut drawer = Drawer { rng: Rng::with_seed(seed), ascents: 0 };
    let open =
        |(path, flags): (&str, i64)| call(Sysno::open, [Bytes(format!("{path}\0").into()), Number(flags)]);
    let mut calls = Vec::from([("file", 2), ("dir", 0), ("file", 2)].map(open));
    // Some sequences keep to one family, in which it then takes fewer calls to meet.
    let favourite = drawer.rng.usize(..2 * FAMILIES.len());
    for _ in 0..drawer.rng.usize(1..60) {
        let any = drawer.rng.usize(..FAMILIES.len());
        let family = if favourite < FAMILIES.len() && drawer.rng.bool() { favourite } else { any };
        calls.push(FAMILIES[family](&mut drawer));
    }
    calls
}

const FAMILIES: [fn(&mut Drawer) -> Call; 8] = [
    Drawer::open,
    Drawer::name,
    Drawer::transfer,
    Drawer::contents,
    Drawer::status,
    Drawer::attribute,
    Drawer::descriptor,
    Drawer::lock,
];

impl Drawer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn any_of(&mut self, options: &[i64]) -> Arg {
        Number(self.pick(options))
    }

    /// Each with a chance of one in `rarity`.
    fn some_of(&mut self, flags: &[i64], rarity: u8) -> i64 {
        flags.iter().filter(|_| self.rng.u8(..rarity) == 0).fold(0, |all, flag| all | flag)
    }

    /// Never a standard stream, which on the real side is that of the test.
    fn fd(&mut self) -> Arg {
        self.any_of(&[3, 3, 3, 4, 5, 5, 6, 6, 7, 8])
    }

    fn at(&mut self) -> Arg {
        if self.rng.u8(..4) == 0 { self.fd() } else { Number(AT_FDCWD) }
    }

    fn offset(&mut self) -> i64 {
        self.rng.i64(-1..24)
    }

    fn path_of(&mut self, may_ascend: bool) -> Arg {
        let mut names = Vec::<&[u8]>::new();
        for _ in 0..self.pick(&[1, 1, 1, 1, 2, 2, 3]) {
            names.push(match self.rng.u8(..24) {
                0 if may_ascend && self.ascents < MOST_ASCENTS => {
                    self.ascents += 1;
                    b".."
                }
                0 | 1 => b".",
                2 => b"caf\xe9",
                _ => self.pick(&["a", "a", "b", "dir", "dir", "file", "link"]).as_bytes(),
            });
        }
        Bytes(match self.rng.u8(..40) {
            0 => vec![0],
            1..4 => [&names.join(&b'/')[..], b"/\0"].concat(),
            _ => [&names.join(&b'/')[..], b"\0"].concat(),
        })
    }

    fn path(&mut self) -> Arg {
        self.path_of(true)
    }

    /// A directory, a path and flags for a call that can also be about the directory's descriptor itself.
    fn subject(&mut self) -> [Arg; 3] {
        match self.rng.u8(..4) {
            0 => [self.at(), room(1), Number(AT_EMPTY_PATH)],
            _ => [self.at(), self.path(), self.any_of(&[0, AT_SYMLINK_NOFOLLOW])],
        }
    }

    fn permissions(&mut self) -> Arg {
        self.any_of(&[
            0o777, 0o777, 0o755, 0o666, 0o555, 0o444, 0o333, 0o200, 0o100, 0, 0o1777, 0o6755, 0o2666,
        ])
    }

    fn text(&mut self) -> Vec<u8> {
        (0..self.rng.usize(..12)).map(|_| self.rng.lowercase() as u8).collect()
    }

    fn open(&mut self) -> Call {
        const O_CREAT: i64 = 0o100;
        const O_DIRECTORY: i64 = 0o200_000;
        const O_PATH: i64 = 0o10_000_000;
        // `O_EXCL`, `O_TRUNC`, `O_APPEND`, `O_NONBLOCK`, `O_NOFOLLOW`, `O_CLOEXEC` and `O_SYNC`.
        let extras =
            self.some_of(&[0o200, 0o1_000, 0o2_000, 0o4_000, 0o400_000, 0o2_000_000, 0o4_010_000], 6);
        let kind =
            self.pick(&[0, 0, 0, O_CREAT, O_CREAT, O_CREAT, O_DIRECTORY, O_PATH, O_PATH | O_DIRECTORY]);
        let flags = Number(self.pick(&[0, 0, 0, 1, 1, 2, 2, 2, 3]) | kind | extras);
        match self.rng.u8(..12) {
            0 => call(Sysno::creat, [self.path(), self.permissions()]),
            1 => call(Sysno::open, [self.path(), flags, self.permissions()]),
            2 => call(Sysno::memfd_create, [Bytes(b"name\0".into()), self.any_of(&[0, 2, 3])]),
            // `O_TMPFILE`.
            3 => call(
                Sysno::open,
                [self.path(), Number(0o20_200_000 | self.rng.i64(0..3)), self.permissions()],
            ),
            _ => call(Sysno::openat, [self.at(), self.path(), flags, self.permissions()]),
        }
    }

    fn name(&mut self) -> Call {
        let (one, other) = (self.path(), self.path());
        match self.rng.u8(..19) {
            0 => call(Sysno::mkdir, [one, self.permissions()]),
            1 | 2 => call(Sysno::mkdirat, [self.at(), one, self.permissions()]),
            3 => call(Sysno::rmdir, [one]),
            4 => call(Sysno::unlink, [one]),
            5 | 6 => call(Sysno::unlinkat, [self.at(), one, self.any_of(&[0, 0x200])]),
            7 => call(Sysno::rename, [one, other]),
            8 => call(Sysno::renameat, [self.at(), one, self.at(), other]),
            9 | 10 => {
                call(Sysno::renameat2, [self.at(), one, self.at(), other, self.any_of(&[0, 1, 2, 2, 3])])
            }
            11 => call(Sysno::link, [one, other]),
            12 => call(Sysno::linkat, [self.at(), one, self.at(), other, self.any_of(&[0, 0x400])]),
            13 => call(Sysno::symlink, [self.path_of(false), one]),
            14 => call(Sysno::symlinkat, [self.path_of(false), self.at(), one]),
            15 => call(Sysno::readlinkat, [self.at(), one, room(32), self.any_of(&[32, 32, 2, 0])]),
            16 => call(Sysno::chdir, [one]),
            17 => call(Sysno::fchdir, [self.fd()]),
            _ => call(Sysno::getcwd, [room(512), self.any_of(&[512, 512, 4])]),
        }
    }

    fn transfer(&mut self) -> Call {
        let (fd, text, offset) = (self.fd(), self.text(), Number(self.offset()));
        let (len, list) = (Number(text.len() as i64), Arg::Vectors(vec![self.text(), self.text()]));
        match self.rng.u8(..12) {
            0 => call(Sysno::read, [fd, Bytes(text), len]),
            1 | 2 => call(Sysno::write, [fd, Bytes(text), len]),
            3 => call(Sysno::pread64, [fd, room(32), Number(32), offset]),
            4 => call(Sysno::pwrite64, [fd, Bytes(text), len, offset]),
            5 => call(self.pick(&[Sysno::readv, Sysno::writev]), [fd, list, Number(2)]),
            6 => call(self.pick(&[Sysno::preadv, Sysno::pwritev]), [fd, list, Number(2), offset]),
            7 => call(Sysno::preadv2, [fd, list, Number(2), offset]),
            8 => call(Sysno::pwritev2, [fd, list, Number(2), offset, Number(0), self.any_of(&[0, 2, 16])]),
            9 => call(Sysno::getdents64, [fd, room(4_096), Number(4_096)]),
            _ => call(Sysno::lseek, [fd, Number(self.rng.i64(-8..16)), self.any_of(&[0, 1, 2, 9])]),
        }
    }

    fn contents(&mut self) -> Call {
        let (fd, len) = (self.fd(), Number(self.rng.i64(0..16)));
        let mut place = || if self.rng.bool() { Number(0) } else { longs(&[self.rng.i64(0..16)]) };
        let (from, to) = (place(), place());
        match self.rng.u8(..9) {
            0 => call(Sysno::truncate, [self.path(), Number(self.offset())]),
            1 => call(Sysno::ftruncate, [fd, Number(self.offset())]),
            2 | 3 => call(Sysno::fallocate, [fd, self.any_of(&[0, 0, 1, 2, 3]), Number(self.offset()), len]),
            4 | 5 => call(Sysno::copy_file_range, [fd, from, self.fd(), to, len]),
            6 => call(Sysno::sendfile, [fd, self.fd(), from, len]),
            7 => call(self.pick(&[Sysno::fsync, Sysno::fdatasync]), [fd]),
            _ => call(Sysno::fadvise64, [fd, Number(0), Number(self.offset()), self.any_of(&[0, 4, 9])]),
        }
    }

    fn status(&mut self) -> Call {
        let ([at, path, flags], wanted) = (self.subject(), Number(self.rng.i64(0..9)));
        match self.rng.u8(..8) {
            0 => call(self.pick(&[Sysno::stat, Sysno::lstat]), [path, room(144)]),
            1 | 2 => call(Sysno::fstat, [self.fd(), room(144)]),
            3 => call(Sysno::newfstatat, [at, path, room(144), flags]),
            4 => call(Sysno::statx, [at, path, flags, Number(0x7ff), room(256)]),
            5 => call(Sysno::access, [path, wanted]),
            6 => call(Sysno::faccessat2, [at, path, wanted, flags]),
            _ => call(Sysno::statfs, [path, room(120)]),
        }
    }

    fn attribute(&mut self) -> Call {
        const UTIME_NOW: i64 = (1 << 30) - 1;
        const UTIME_OMIT: i64 = (1 << 30) - 2;
        let [at, path, flags] = self.subject();
        let [user, group] = [Arg::User, Arg::Group].map(|own| match self.rng.u8(..5) {
            0 => Number(0),
            1 | 2 => own,
            _ => Number(-1),
        });
        let seconds = self.pick(&[-86_400, 1, 99_999]);
        let times = longs(&[seconds, 7, seconds + 1, self.pick(&[0, 999, 999, UTIME_NOW, UTIME_OMIT])]);
        match self.rng.u8(..12) {
            0 | 1 => call(Sysno::chmod, [path, self.permissions()]),
            2 => call(Sysno::fchmod, [self.fd(), self.permissions()]),
            3 => call(Sysno::fchmodat, [at, path, self.permissions()]),
            4 => call(self.pick(&[Sysno::chown, Sysno::lchown]), [path, user, group]),
            5 => call(Sysno::fchown, [self.fd(), user, group]),
            6 => call(Sysno::fchownat, [at, path, user, group, flags]),
            7 => call(Sysno::utimensat, [at, path, times, flags]),
            8 => call(Sysno::utimensat, [self.fd(), Number(0), times]),
            9 => call(Sysno::utimes, [path, times]),
            10 => call(Sysno::utime, [path, longs(&[seconds, seconds + 2])]),
            _ => call(Sysno::umask, [self.any_of(&[0, 0o22, 0o77, 0o222])]),
        }
    }

    fn descriptor(&mut self) -> Call {
        let fd = self.fd();
        match self.rng.u8(..14) {
            0 | 1 => call(Sysno::close, [fd]),
            2 => call(Sysno::dup, [fd]),
            3 => call(Sysno::dup2, [fd, self.fd()]),
            4 => call(Sysno::dup3, [fd, self.fd(), self.any_of(&[0, 0o2_000_000, 1])]),
            // `F_DUPFD` and `F_DUPFD_CLOEXEC`.
            5 => call(Sysno::fcntl, [fd, self.any_of(&[0, 1_030]), self.any_of(&[0, 7, -1])]),
            // `F_GETFD` and `F_GETFL`.
            6..=8 => call(Sysno::fcntl, [fd, self.any_of(&[1, 3])]),
            // `F_SETFD` and `F_SETFL`.
            9 => call(
                Sysno::fcntl,
                [fd, self.any_of(&[2, 4]), Number(self.some_of(&[1, 0o2_000, 0o4_000], 2))],
            ),
            // `F_ADD_SEALS` and `F_GET_SEALS`.
            10 => {
                call(Sysno::fcntl, [fd, self.any_of(&[1_033, 1_034]), Number(self.some_of(&[1, 2, 4, 8], 3))])
            }
            // `FIONREAD`, `FIONBIO`, `FIONCLEX`, `FIOCLEX` and `TCGETS`.
            11 => {
                let request = self.any_of(&[0x541b, 0x5421, 0x5450, 0x5451, 0x5401]);
                call(Sysno::ioctl, [fd, request, longs(&[self.rng.i64(0..2)])])
            }
            12 => call(Sysno::close_range, [fd, self.fd(), self.any_of(&[0, 4, 4])]),
            _ => {
                let entries = [(); 2].map(|()| self.rng.i64(3..9) | self.some_of(&[1, 4, 0x40], 2) << 32);
                call(Sysno::poll, [longs(&entries), Number(2), Number(0)])
            }
        }
    }

    /// None waits.
    fn lock(&mut self) -> Call {
        let kind_and_whence = self.pick(&[0, 0, 1, 1, 2]) | self.pick(&[0, 0, 0, 1, 2]) << 16;
        let range = longs(&[kind_and_whence, self.rng.i64(-1..12), self.rng.i64(-2..8), 0]);
        match self.rng.u8(..4) {
            0 => call(Sysno::flock, [self.fd(), self.any_of(&[5, 5, 6, 6, 8, 7])]),
            1 if kind_and_whence & 2 == 0 => call(Sysno::fcntl, [self.fd(), self.any_of(&[5, 36]), range]),
            _ => call(Sysno::fcntl, [self.fd(), self.any_of(&[6, 37]), range]),
        }
    }
}
