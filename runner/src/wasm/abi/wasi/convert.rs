//! Between WASI's types and the kernel's.

use ndwasm_kernel as kernel;
use ndwasm_kernel::calls::descriptors::DescriptorInfo;
use ndwasm_kernel::calls::files::metadata::{Metadata, NewTime, NewTimes};
use ndwasm_kernel::calls::files::open::OpenOptions;
use ndwasm_kernel::calls::poll;
use ndwasm_kernel::fd::description::{Mode, StatusFlags};
use ndwasm_kernel::fd::readiness::{Polled, Readiness};
use ndwasm_kernel::fs::node::{DirectoryEntry, FileType};
use ndwasm_kernel::fs::open::OpenFlags;
use ndwasm_kernel::time::clock::ClockKind;
use wasmtime_wasi::p1::types::{
    Clockid, Errno, Event, EventFdReadwrite, Eventrwflags, Eventtype, Fdflags, Fdstat, Filestat, Filetype,
    Fstflags, Lookupflags, Oflags, Rights, Subclockflags, Subscription, SubscriptionU,
};

/// All files are on one device.
const DEVICE: u64 = 1;

const STATUS_FLAGS: [(Fdflags, StatusFlags); 5] = [
    (Fdflags::APPEND, StatusFlags::APPEND),
    (Fdflags::NONBLOCK, StatusFlags::NONBLOCK),
    (Fdflags::SYNC, StatusFlags::SYNC),
    (Fdflags::DSYNC, StatusFlags::DSYNC),
    (Fdflags::RSYNC, StatusFlags::RSYNC),
];

pub fn errno(errno: kernel::Errno) -> Errno {
    macro_rules! same_names {
        ($($name:ident)*) => { match errno { $(kernel::Errno::$name => Errno::$name,)* kernel::Errno::Socktnosupport => Errno::Notsup } };
    }
    same_names!(
        Acces Addrinuse Addrnotavail Afnosupport Again Already Badf Busy Child Connaborted Connrefused
        Connreset Destaddrreq Dom Exist Fault Fbig Ilseq Inprogress Intr Inval Isconn Isdir Loop Mfile
        Msgsize Nametoolong Netunreach Nobufs Nodev Noent Noexec Nolck Nomem Noprotoopt Nospc Nosys Notconn
        Notdir Notempty Notsock Notsup Notty Nxio Overflow Perm Pipe Proto Protonosupport Prototype Range
        Spipe Srch Timedout TooBig Txtbsy Xdev
    )
}

pub fn clock(id: Clockid) -> ClockKind {
    match id {
        Clockid::Realtime => ClockKind::Wall,
        Clockid::Monotonic => ClockKind::Monotonic,
        Clockid::ProcessCputimeId | Clockid::ThreadCputimeId => ClockKind::Cpu,
    }
}

pub fn follows(flags: Lookupflags) -> bool {
    flags.contains(Lookupflags::SYMLINK_FOLLOW)
}

pub fn status_flags(flags: Fdflags) -> StatusFlags {
    STATUS_FLAGS.into_iter().filter(|(wasi, _)| flags.contains(*wasi)).map(|(_, ours)| ours).collect()
}

/// Of the rights, only those to read and to write have a meaning. A file that is opened for neither can be read.
pub fn open_options(lookup: Lookupflags, oflags: Oflags, rights: Rights, flags: Fdflags) -> OpenOptions {
    let mut how = OpenFlags::empty();
    how.set(OpenFlags::FOLLOW, follows(lookup));
    how.set(OpenFlags::CREATE, oflags.contains(Oflags::CREAT));
    how.set(OpenFlags::EXCLUSIVE, oflags.contains(Oflags::EXCL));
    how.set(OpenFlags::TRUNCATE, oflags.contains(Oflags::TRUNC));
    how.set(OpenFlags::DIRECTORY, oflags.contains(Oflags::DIRECTORY));
    let mode = match (rights.contains(Rights::FD_READ), rights.contains(Rights::FD_WRITE)) {
        (true, true) => Mode::all(),
        (false, true) => Mode::WRITE,
        (_, false) => Mode::READ,
    };
    OpenOptions { mode, flags: status_flags(flags), ..OpenOptions::reading(how) }
}

pub fn new_times(accessed: u64, modified: u64, flags: Fstflags) -> Result<NewTimes, Errno> {
    let new_time = |time: u64, given, now| match (flags.contains(given), flags.contains(now)) {
        (true, true) => Err(Errno::Inval),
        (true, false) => Ok(NewTime::At(i128::from(time))),
        (false, true) => Ok(NewTime::Now),
        (false, false) => Ok(NewTime::Unchanged),
    };
    Ok(NewTimes {
        accessed: new_time(accessed, Fstflags::ATIM, Fstflags::ATIM_NOW)?,
        modified: new_time(modified, Fstflags::MTIM, Fstflags::MTIM_NOW)?,
    })
}

fn filetype(file_type: FileType) -> Filetype {
    match file_type {
        FileType::File => Filetype::RegularFile,
        FileType::Directory => Filetype::Directory,
        FileType::Link => Filetype::SymbolicLink,
        FileType::Device => Filetype::CharacterDevice,
        FileType::Pipe | FileType::Anonymous | FileType::Socket => Filetype::Unknown,
    }
}

/// libc takes a character device that cannot seek for a terminal, so a stream has no type and is none.
pub fn fdstat(DescriptorInfo { file_type, mode, flags }: DescriptorInfo) -> Fdstat {
    let mut access = Rights::empty();
    access.set(Rights::FD_READ, mode.contains(Mode::READ));
    access.set(Rights::FD_WRITE, mode.contains(Mode::WRITE));
    let not_access = Rights::all() - Rights::FD_READ - Rights::FD_WRITE;
    let for_files =
        Rights::FD_SEEK | Rights::FD_TELL | Rights::FD_FILESTAT_SET_SIZE | Rights::PATH_FILESTAT_SET_SIZE;
    let (flags, own, inheriting) = match file_type {
        None => (StatusFlags::empty(), access, access),
        Some(FileType::Directory) => (StatusFlags::empty(), not_access - for_files, Rights::all()),
        Some(_) => {
            let rights = (not_access - Rights::FD_READDIR) | access;
            (flags, rights, rights)
        }
    };
    Fdstat {
        fs_filetype: file_type.map_or(Filetype::Unknown, filetype),
        fs_flags: STATUS_FLAGS
            .into_iter()
            .filter(|(_, ours)| flags.contains(*ours))
            .map(|(wasi, _)| wasi)
            .collect(),
        fs_rights_base: own,
        fs_rights_inheriting: inheriting,
    }
}

/// A stream has no type, inode or times.
pub fn filestat(metadata: Metadata) -> Filestat {
    let Metadata { file_type, inode, links, size, accessed, modified, changed, .. } = metadata;
    let [dev, ino, atim, mtim, ctim] = match file_type {
        FileType::Pipe | FileType::Anonymous => [0; 5],
        _ => [DEVICE, inode, accessed as u64, modified as u64, changed as u64],
    };
    Filestat { dev, ino, filetype: filetype(file_type), nlink: links, size, atim, mtim, ctim }
}

/// Encodes `entries`, the first of which is at `position`, until `len` bytes are filled. The last may be cut short,
/// which tells the guest that there are more.
pub fn dirents(entries: &[DirectoryEntry], position: u64, len: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (entry, next_position) in entries.iter().zip(position.saturating_add(1)..=u64::MAX) {
        if bytes.len() >= len {
            break;
        }
        bytes.extend(next_position.to_le_bytes());
        bytes.extend(entry.inode.to_le_bytes());
        bytes.extend((entry.name.len() as u32).to_le_bytes());
        bytes.extend([filetype(entry.file_type).into(), 0, 0, 0]);
        bytes.extend(entry.name.as_bytes());
    }
    bytes
}

pub fn subscription(subscription: &Subscription) -> poll::Subscription {
    match &subscription.u {
        SubscriptionU::Clock(timer) if timer.flags.contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME) => {
            poll::Subscription::At(clock(timer.id), timer.timeout)
        }
        SubscriptionU::Clock(timer) => poll::Subscription::After(timer.timeout),
        SubscriptionU::FdRead(on) => {
            poll::Subscription::Descriptor(on.file_descriptor.into(), Readiness::READABLE)
        }
        SubscriptionU::FdWrite(on) => {
            poll::Subscription::Descriptor(on.file_descriptor.into(), Readiness::WRITABLE)
        }
    }
}

pub fn event(subscription: &Subscription, polled: Polled) -> Event {
    let type_ = match subscription.u {
        SubscriptionU::Clock(_) => Eventtype::Clock,
        SubscriptionU::FdRead(_) => Eventtype::FdRead,
        SubscriptionU::FdWrite(_) => Eventtype::FdWrite,
    };
    let mut flags = Eventrwflags::empty();
    flags.set(Eventrwflags::FD_READWRITE_HANGUP, polled.readiness.contains(Readiness::HANGUP));
    let fd_readwrite = EventFdReadwrite { nbytes: polled.bytes, flags };
    Event { userdata: subscription.userdata, error: Errno::Success, type_, fd_readwrite }
}
