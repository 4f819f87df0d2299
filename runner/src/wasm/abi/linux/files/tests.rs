//! What the comparison with the real kernel cannot show: mappings, bad pointers, limits, choices and mounts.

use super::arguments::{AT_EMPTY_PATH, AT_FDCWD};
use crate::fuzzing::linux_player;
use crate::wasm::{Inputs, Limit, Limits, LinuxPlayer, Mount, Package};
use ndwasm_kernel::Stop;
use ndwasm_kernel::fs::changes::Change;
use std::sync::Arc;
use syscalls::x86_64::Sysno::{self, *};

const PAGE: u64 = 4_096;
const PATH: u64 = PAGE;
const BUFFER: u64 = 2 * PAGE;
const MAPS: [u64; 2] = [4 * PAGE, 8 * PAGE];
/// `O_RDWR | O_CREAT`.
const CREATING: u64 = 0o102;
/// With `MAP_FIXED`.
const SHARED: u64 = 0x11;
const PRIVATE: u64 = 0x12;
const READ_ONLY: u64 = 1;
const WRITABLE: u64 = 3;
const EACCES: i64 = -13;
const EFAULT: i64 = -14;

struct Guest(LinuxPlayer);

impl Guest {
    fn new() -> Guest {
        Guest(linux_player(Inputs::default(), Limits::default()))
    }

    fn call(&mut self, number: Sysno, args: &[u64]) -> i64 {
        self.0.call(number.id().into(), args).unwrap()
    }

    fn path(&mut self, path: &[u8]) -> u64 {
        self.0.put(PATH, &[path, b"\0"].concat());
        PATH
    }

    fn open(&mut self, path: &[u8], flags: u64) -> u64 {
        let path = self.path(path);
        self.call(open, &[path, flags, 0o666]).try_into().unwrap()
    }

    fn write(&mut self, fd: u64, offset: u64, bytes: &[u8]) {
        self.0.put(BUFFER, bytes);
        assert_eq!(self.call(pwrite64, &[fd, BUFFER, bytes.len() as u64, offset]), bytes.len() as i64);
    }

    fn read(&mut self, fd: u64, offset: u64) -> &[u8] {
        let len = self.call(pread64, &[fd, BUFFER, 8, offset]);
        self.at(BUFFER, len as usize)
    }

    fn at(&self, address: u64, len: usize) -> &[u8] {
        &self.0.memory[address as usize..][..len]
    }

    fn map(&mut self, address: u64, pages: u64, protection: u64, flags: u64, fd: u64) {
        assert_eq!(self.call(mmap, &[address, pages * PAGE, protection, flags, fd]), address as i64);
    }

    fn was_refused(&self) -> bool {
        self.0.run.system.kernel.refused.is_some()
    }
}

#[test]
fn a_shared_mapping_and_its_file_see_each_other_and_a_private_one_does_not() {
    let (mut guest, [shared, private]) = (Guest::new(), MAPS);
    let fd = guest.open(b"/tmp/file", CREATING);
    guest.write(fd, 0, b"abcd");
    guest.map(shared, 1, WRITABLE, SHARED, fd);
    guest.map(private, 1, WRITABLE, PRIVATE, fd);
    guest.0.put(shared, b"S");
    guest.0.put(private + 1, b"P");
    guest.write(fd, 3, b"WW");
    assert_eq!(guest.read(fd, 0), b"SbcWW");
    assert_eq!([guest.at(shared, 6), guest.at(private, 6)], [b"SbcWW\0", b"aPcd\0\0"]);
    guest.call(ftruncate, &[fd, 2]);
    assert_eq!(guest.at(shared, 4), b"Sb\0\0");
    assert!(!guest.was_refused());
}

#[test]
fn what_is_left_of_a_mapping_outlasts_its_descriptor() {
    let (mut guest, [start, _]) = (Guest::new(), MAPS);
    let fd = guest.open(b"/tmp/file", CREATING);
    guest.call(ftruncate, &[fd, 3 * PAGE]);
    guest.map(start, 3, READ_ONLY, SHARED, fd);
    guest.call(close, &[fd]);
    assert_eq!(guest.call(mprotect, &[start, 3 * PAGE, WRITABLE]), 0);
    guest.0.put(start + PAGE, b"1");
    assert_eq!(guest.call(munmap, &[start + PAGE, PAGE]), 0);
    (0..3).for_each(|page| guest.0.put(start + page * PAGE, b"2"));
    let fd = guest.open(b"/tmp/file", 0);
    assert_eq!([0, 1, 2].map(|page| guest.read(fd, page * PAGE)[0]), *b"212");
    assert_eq!(guest.call(mmap, &[MAPS[1], PAGE, WRITABLE, SHARED, fd]), EACCES);
    guest.map(MAPS[1], 1, READ_ONLY, SHARED, fd);
    assert_eq!(guest.call(mprotect, &[MAPS[1], PAGE, WRITABLE]), EACCES);
}

#[test]
fn stores_to_two_mappings_of_one_page_are_merged_late_and_that_is_noted() {
    let (mut guest, [one, other]) = (Guest::new(), MAPS);
    let fd = guest.open(b"/tmp/file", CREATING);
    guest.write(fd, 0, b"abc");
    MAPS.into_iter().for_each(|address| guest.map(address, 1, WRITABLE, SHARED, fd));
    assert!(!guest.was_refused());
    guest.0.put(one, b"1");
    guest.0.put(other + 2, b"2");
    assert_eq!(guest.read(fd, 0), b"1b2");
    assert_eq!(MAPS.map(|address| guest.at(address, 3)), [b"1b2"; 2]);
    assert!(guest.was_refused());
}

#[test]
fn a_store_that_was_never_synced_is_among_the_runs_changes() {
    let host = tempfile::tempdir().unwrap();
    let mounts = vec![Mount { host: host.path().to_owned(), guest: "/data".to_owned() }];
    let mut guest = Guest(linux_player(Inputs { mounts, ..Inputs::default() }, Limits::default()));
    let fd = guest.open(b"/data/caf\xe9", CREATING);
    guest.write(fd, 0, b"old");
    guest.map(MAPS[0], 1, WRITABLE, SHARED, fd);
    guest.0.put(MAPS[0], b"new");
    assert!(guest.0.call(exit_group.id().into(), &[]).is_err());
    let change = ("/data/caf\\xe9".to_owned(), Change::File(Arc::new(b"new".into())));
    assert_eq!(guest.0.run.system.kernel.take_file_changes(), [change]);
}

#[test]
fn a_bad_pointer_gives_efault_and_changes_nothing() {
    let mut guest = Guest::new();
    let (fd, directory) = (guest.open(b"/etc/passwd", 0), guest.open(b"/etc", 0));
    let link_path = guest.path(b"/etc/localtime");
    *guest.0.memory.last_mut().unwrap() = b'x';
    for bad in [0, 8, LinuxPlayer::MEMORY as u64 - 1, 1 << 40, u64::MAX] {
        let calls: [(Sysno, &[u64]); 12] = [
            (read, &[fd, bad, 4]),
            (readv, &[fd, bad, 1]),
            (write, &[1, bad, 4]),
            (open, &[bad]),
            (rename, &[link_path, bad]),
            (fstat, &[fd, bad]),
            (statx, &[AT_FDCWD, bad, 0, 0, BUFFER]),
            (getdents64, &[directory, bad, PAGE]),
            (getcwd, &[bad, PAGE]),
            (readlink, &[link_path, bad, PAGE]),
            (fcntl, &[fd, 5, bad]),
            (poll, &[bad, 1]),
        ];
        for (number, args) in calls {
            assert_eq!(guest.call(number, args), EFAULT, "{number} at {bad:#x}");
        }
    }
    assert_eq!([fd, directory].map(|fd| guest.call(lseek, &[fd, 0, 1])), [0; 2]);
}

#[test]
fn each_limit_ends_the_run() {
    let limits = Limits { disk: 100, files: 2, descriptors: 8, output: 100, ..Limits::default() };
    let cases: [(Sysno, &[u64], Limit); 6] = [
        (fallocate, &[3, 0, 0, 1 << 40], Limit::Disk(100)),
        (pwrite64, &[3, BUFFER, 1, 1 << 40], Limit::Disk(100)),
        (mkdir, &[PATH, 0o777], Limit::Files(2)),
        (dup, &[3], Limit::Descriptors(8)),
        (memfd_create, &[PATH], Limit::Descriptors(8)),
        (write, &[1, BUFFER, 50], Limit::Output(100)),
    ];
    for (number, args, limit) in cases {
        let mut guest = Guest(linux_player(Inputs::default(), limits));
        guest.open(b"/tmp/file", CREATING);
        let end = (0..8).find_map(|round| {
            guest.path(format!("/tmp/{round}").as_bytes());
            guest.0.call(number.id().into(), args).err()
        });
        assert!(matches!(end.unwrap().downcast(), Ok(Stop::Limit(met)) if met == limit), "{number}");
    }
}

#[test]
fn what_std_reads_for_itself_is_no_choice() {
    let mut guest = Guest::new();
    (0..3).for_each(|fd| guest.0.put(BUFFER + 8 * fd, &fd.to_le_bytes()));
    assert!(guest.call(poll, &[BUFFER, 3, 0]) >= 0);
    for path in ["/proc/self/cgroup", "/sys/fs/cgroup/cpu.max", "/etc/localtime"] {
        let fd = guest.open(path.as_bytes(), 0);
        assert_eq!(guest.call(newfstatat, &[fd, 0, BUFFER, AT_EMPTY_PATH]), 0);
        assert!(!guest.read(fd, 0).is_empty());
    }
    let zones = guest.open(b"/usr/share/zoneinfo", 0);
    assert!(guest.call(getdents64, &[zones, BUFFER, PAGE]) > 0);
    let (profile, _) = guest.0.run.system.kernel.oracle.finish();
    assert!(profile.chosen(&Default::default()).is_empty());
}

#[test]
fn a_poll_with_nothing_ready_takes_its_time() {
    let mut guest = Guest::new();
    guest.0.put(BUFFER, &(1 | 1_u64 << 32).to_le_bytes());
    assert_eq!(guest.call(poll, &[BUFFER, 1, 250]), 0);
    assert_eq!(guest.0.run.system.kernel.clock.elapsed() / 1_000_000, 250);
}

#[test]
fn the_program_exists_whether_or_not_a_mount_has_it() {
    let host = tempfile::tempdir().unwrap();
    std::fs::write(host.path().join("built"), "code").unwrap();
    for executable in ["/work/built", "/work/target/missing", "/elsewhere/test"] {
        let mounts = vec![Mount { host: host.path().to_owned(), guest: "/work".to_owned() }];
        let package = Package { executable: Some(executable.to_owned()), mounts, ..Package::default() };
        let inputs = Inputs { package: Some(Arc::new(package)), ..Inputs::default() };
        let mut guest = Guest(linux_player(inputs, Limits::default()));
        let fd = guest.open(b"/proc/self/exe", 0);
        assert_eq!((fd, &guest.read(fd, 0)[..4]), (3, &b"\x7fELF"[..]));
        let len = guest.call(readlink, &[PATH, BUFFER, PAGE]);
        assert_eq!(guest.at(BUFFER, len as usize), executable.as_bytes());
    }
}

#[test]
fn the_kernels_directories_are_on_devices_of_their_own() {
    let mut guest = Guest::new();
    let devices = ["/", "/tmp", "/dev/shm", "/dev/null", "/proc/cpuinfo", "/sys"].map(|path| {
        let path = guest.path(path.as_bytes());
        assert_eq!(guest.call(stat, &[path, BUFFER]), 0);
        guest.at(BUFFER, 1)[0]
    });
    assert_eq!(devices, [1, 1, 1, 3, 4, 5]);
}

#[test]
fn random_bytes_count_once_as_work() {
    let mut guest = Guest::new();
    let fd = guest.open(b"/dev/urandom", 0);
    assert_eq!(guest.call(read, &[fd, BUFFER, 100]), 100);
    assert_eq!(guest.0.run.system.kernel.work.bytes, 100);
}
