//! Writes the files of `/proc` and `/sys` that depend on the run, in the formats of `proc(5)`.
//!
//! The memory in use is a constant, since the real figure depends on how the guest was built.

use crate::context::Context;
use crate::error::Capability;
use crate::fs::node::{DirectoryEntry, FileType, Generated};
use crate::personality::{MACHINE_MEMORY, USER_ID};

/// In KiB: the machine's memory, the process's address space, and the part of that in use.
const MEMORY: u64 = MACHINE_MEMORY >> 10;
const VIRTUAL: u64 = 16 << 10;
const RESIDENT: u64 = 4 << 10;
/// Linux cuts a process's name to this.
const LONGEST_NAME: usize = 15;

impl Context<'_> {
    pub(super) fn generate(&mut self, file: Generated) -> String {
        let entry = &self.kernel.processes[self.process.index];
        let (threads, program) = (entry.threads.len(), &entry.name);
        let name = program[..program.floor_char_boundary(LONGEST_NAME)].to_owned();
        let text = match file {
            Generated::CommandLine => self.process.args.iter().map(|arg| format!("{arg}\0")).collect(),
            Generated::CpuInfo => {
                // A token may hold any count. Linux is built for no more than this.
                let count = self.cpu_count().min(8_192);
                let cpu = |id| {
                    format!(
                        "processor\t: {id}\nmodel name\t: Virtual CPU\nphysical id\t: 0\nsiblings\t: {count}\n\
                         core id\t\t: {id}\ncpu cores\t: {count}\n\n"
                    )
                };
                (0..count).map(cpu).collect()
            }
            Generated::CpuRange => match self.cpu_count() {
                1 => "0\n".to_owned(),
                count => format!("0-{}\n", count - 1),
            },
            Generated::MemoryInfo => {
                let sizes = [("MemTotal", MEMORY), ("MemFree", MEMORY / 2), ("MemAvailable", MEMORY / 2)];
                let unused = ["Buffers", "Cached", "SwapTotal", "SwapFree"].map(|name| (name, 0));
                sizes.into_iter().chain(unused).map(|(name, size)| format!("{name}:\t{size} kB\n")).collect()
            }
            Generated::ProcessMemory => format!("{} {} 0 0 0 0 0\n", VIRTUAL / 4, RESIDENT / 4),
            Generated::ProcessStat => {
                let parent = self.parent_id();
                let (id, size, pages, rest) =
                    (self.process_id(), VIRTUAL << 10, RESIDENT / 4, " 0".repeat(28));
                format!(
                    "{id} ({name}) R {parent} {parent} {parent} 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 0 {size} {pages}{rest}\n"
                )
            }
            Generated::ProcessStatus => {
                let parent = self.parent_id();
                let (id, umask) = (self.process_id(), self.process.path_state.umask);
                let ids = format!("\t{USER_ID}").repeat(4);
                format!(
                    "Name:\t{name}\nUmask:\t{umask:04o}\nState:\tR (running)\nTgid:\t{id}\nPid:\t{id}\nPPid:\t{parent}\n\
                     TracerPid:\t0\nUid:{ids}\nGid:{ids}\nVmSize:\t{VIRTUAL} kB\nVmHWM:\t{RESIDENT} kB\n\
                     VmRSS:\t{RESIDENT} kB\nThreads:\t{threads}\n"
                )
            }
        };
        if !matches!(file, Generated::CommandLine | Generated::CpuInfo | Generated::CpuRange) {
            // A test that cannot pass may have needed a field that is missing here, or a figure that moves.
            self.kernel.refuse(Capability::Feature("the real figures of `/proc`"));
        }
        self.kernel.work.bytes += text.len() as u64;
        text
    }

    /// What `/proc/self/fd` lists.
    pub(super) fn descriptor_entries(&self) -> Vec<DirectoryEntry> {
        let entry = |fd: u32| DirectoryEntry {
            name: fd.to_string().into(),
            file_type: FileType::Link,
            inode: u64::from(fd) + 1,
            born: 0,
        };
        self.process.descriptors.all().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::calls::files::open::OpenOptions;
    use crate::context::Context;
    use crate::error::{Errno, Error, Result};
    use crate::fd::description::Mode;
    use crate::fd::object::WriteBuffer;
    use crate::fs::open::OpenFlags;
    use crate::personality::Personality;
    use crate::testing::{boot_as, read, relative};

    fn contents(os: &mut Context, path: &str) -> Result<Vec<u8>> {
        let fd = os.open(relative(path), OpenOptions::reading(OpenFlags::FOLLOW))?;
        Ok(std::iter::from_fn(|| read(os, fd).ok().filter(|bytes| !bytes.is_empty())).flatten().collect())
    }

    #[test]
    fn the_machine_has_what_libraries_read() {
        let mut system = boot_as(Personality::Linux);
        let mut os = system.context(0);
        let mut text = |path| String::from_utf8_lossy(&contents(&mut os, path).unwrap()).into_owned();
        assert!(text("/etc/passwd").contains("\nuser:x:1000:1000:user:/home/user:/bin/bash\n"));
        assert_eq!(text("/sys/devices/system/cpu/online"), "0-3\n");
        assert_eq!(text("/proc/cpuinfo").matches("processor").count(), 4);
        assert!(text("/etc/localtime").ends_with("\nUTC0\n"));
        assert!(text("/usr/share/zoneinfo/Asia/Kolkata").ends_with("\nIST-5:30\n"));
        assert!(text("/proc/self/exe").starts_with("\x7fELF"));
        assert_eq!(os.kernel.refused, None);
        assert!(matches!(contents(&mut os, "/proc/kallsyms"), Err(Error::Errno(Errno::Noent))));
        assert!(os.kernel.refused.take().is_some());
        let stat = String::from_utf8(contents(&mut os, "/proc/self/stat").unwrap()).unwrap();
        assert_eq!((stat.split(' ').count(), stat.split(' ').nth(19)), (52, Some("1")));
        assert!(os.kernel.refused.is_some());
    }

    #[test]
    fn the_user_cannot_change_the_system() {
        let mut system = boot_as(Personality::Linux);
        let mut os = system.context(0);
        let creating = OpenOptions { mode: Mode::WRITE, ..OpenOptions::reading(OpenFlags::CREATE) };
        for path in
            ["/new", "/etc/passwd", "/usr/bin/new", "/usr/share/zoneinfo/Europe/new", "/proc/self/fd/9"]
        {
            assert!(matches!(os.open(relative(path), creating), Err(Error::Errno(Errno::Acces))), "{path}");
        }
        for path in ["/tmp/new", "/var/tmp/new", "/dev/shm/new", "/dev/null"] {
            os.open(relative(path), creating).unwrap();
        }
    }

    #[test]
    fn a_link_for_a_descriptor_leads_to_what_is_open() {
        let mut system = boot_as(Personality::Linux);
        let mut os = system.context(0);
        let writing = |how| OpenOptions { mode: Mode::WRITE, ..OpenOptions::reading(how) };
        let fd = os.open(relative("/tmp/file"), writing(OpenFlags::CREATE)).unwrap();
        os.write(fd, WriteBuffer(&[b"kept"]), None).unwrap();
        os.remove_file(relative("/tmp/file")).unwrap();
        assert_eq!(os.read_link(relative("/proc/self/fd/3")).unwrap(), b"/tmp/file (deleted)");
        assert_eq!(contents(&mut os, "/dev/fd/3").unwrap(), b"kept");
        let stderr =
            os.open(relative("/dev/stderr"), writing(OpenFlags::FOLLOW | OpenFlags::TRUNCATE)).unwrap();
        os.write(stderr, WriteBuffer(&[b"shown"]), None).unwrap();
        assert_eq!(os.kernel.console.stderr, b"shown");
        let directory =
            os.open(relative("/proc/self/fd"), OpenOptions::reading(OpenFlags::DIRECTORY)).unwrap();
        let names = Vec::from_iter(os.read_directory(directory, 0).unwrap().iter().map(|entry| &*entry.name));
        assert_eq!(names, [".", "..", "0", "1", "2", "3", "4", "5", "6"]);
    }
}
