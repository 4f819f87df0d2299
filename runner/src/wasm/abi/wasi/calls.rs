//! File calls as plain data, to make against any WASI. Tests and fuzzers draw sequences of them.

use wasmtime_wasi::p1::types::{
    Errno, Error, Fd, Fdflags, Filestat, Filetype, Fstflags, Lookupflags, Oflags, Rights, Whence,
};
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::{GuestMemory, GuestPtr};

/// The descriptor of the mount.
const MOUNT: u32 = 3;
/// Where the arguments go in the memory, each with this much room.
const ROOM: u32 = 1 << 13;
const VECTOR: u32 = 0;
const BUFFER: u32 = ROOM;
const PATHS: [u32; 2] = [2 * ROOM, 3 * ROOM];

/// A descriptor is given as which of those that were opened, counting round. The mount is the first.
#[derive(Clone, Debug, serde::Deserialize)]
pub enum Call {
    Open { at: u8, path: String, follow: bool, oflags: u8, read: bool, write: bool, append: bool },
    Close(u8),
    Renumber(u8, u8),
    Read { fd: u8, len: u8, offset: Option<u8> },
    Write { fd: u8, text: String, offset: Option<u8> },
    Seek { fd: u8, by: i8, whence: u8 },
    Tell(u8),
    Resize(u8, u8),
    SetAppend(u8, bool),
    Describe(u8),
    Status(u8),
    List(u8),
    PathStatus { at: u8, path: String, follow: bool },
    SetTime { at: u8, path: String, follow: bool },
    MakeDirectory(u8, String),
    RemoveDirectory(u8, String),
    RemoveFile(u8, String),
    Rename(u8, String, u8, String),
    Link(u8, String, u8, String),
    Symlink { target: String, at: u8, path: String },
    ReadLink(u8, String),
}

pub struct Player<W> {
    wasi: W,
    memory: Vec<u8>,
    opened: Vec<Option<Fd>>,
}

fn lookup(follow: bool) -> Lookupflags {
    if follow { Lookupflags::SYMLINK_FOLLOW } else { Lookupflags::empty() }
}

fn appending(append: bool) -> Fdflags {
    if append { Fdflags::APPEND } else { Fdflags::empty() }
}

/// A directory's size and links differ from one file system to the next.
fn status(Filestat { filetype, size, nlink, .. }: Filestat) -> String {
    if filetype == Filetype::Directory {
        "a directory".to_owned()
    } else {
        format!("{filetype:?} of {size} with {nlink} links")
    }
}

/// Names and kinds, sorted, since no order is promised.
fn entries(mut bytes: &[u8]) -> String {
    let mut entries = Vec::new();
    while let Some((head, rest)) = bytes.split_first_chunk::<24>() {
        let Some((name, rest)) = rest.split_at_checked(u16::from_le_bytes([head[16], head[17]]).into())
        else {
            break;
        };
        entries.push((String::from_utf8_lossy(name), head[20]));
        bytes = rest;
    }
    entries.sort();
    format!("{entries:?}")
}

fn put(memory: &mut GuestMemory, address: u32, text: &str) -> Result<GuestPtr<str>, Error> {
    let bytes = &text.as_bytes()[..text.floor_char_boundary(ROOM as usize)];
    memory.copy_from_slice(bytes, GuestPtr::new((address, bytes.len() as u32)))?;
    Ok(GuestPtr::new((address, bytes.len() as u32)))
}

impl<W: WasiSnapshotPreview1> Player<W> {
    pub fn new(mut wasi: W) -> Player<W> {
        wasi.set_hostcall_fuel(usize::MAX);
        Player { wasi, memory: vec![0; 4 * ROOM as usize], opened: vec![Some(MOUNT.into())] }
    }

    /// The result in words, or the error code. `None` where the call would end a run.
    pub async fn play(&mut self, call: &Call) -> Result<String, Option<Errno>> {
        self.make(call).await.map_err(|error| error.downcast().ok())
    }

    async fn make(&mut self, call: &Call) -> Result<String, Error> {
        let (wasi, opened) = (&mut self.wasi, &mut self.opened);
        let memory = &mut GuestMemory::Unshared(&mut self.memory);
        let count = opened.len();
        let which = |index: &u8| usize::from(*index) % count;
        let fd = |index: &u8| opened[which(index)].unwrap_or(9_999.into());
        let vector = |memory: &mut GuestMemory, len| {
            memory.copy_from_slice(&[BUFFER, len], GuestPtr::new((VECTOR, 2)))
        };
        let filled = |memory: &GuestMemory, len| memory.to_vec(GuestPtr::<[u8]>::new((BUFFER, len)));
        let [one, other] = PATHS;
        match call {
            Call::Open { at, path, follow, oflags, read, write, append } => {
                let mut rights = Rights::empty();
                rights.set(Rights::FD_READ, *read);
                rights.set(Rights::FD_WRITE, *write);
                let (path, how) = (put(memory, one, path)?, Oflags::from_bits_truncate((*oflags).into()));
                let new = wasi
                    .path_open(memory, fd(at), lookup(*follow), path, how, rights, rights, appending(*append))
                    .await?;
                opened.push(Some(new));
            }
            Call::Close(index) | Call::Renumber(index, _) | Call::Renumber(_, index) if which(index) == 0 => {
            }
            Call::Close(index) => {
                wasi.fd_close(memory, fd(index)).await?;
                opened[which(index)] = None;
            }
            Call::Renumber(from, to) => {
                wasi.fd_renumber(memory, fd(from), fd(to)).await?;
                opened[which(from)].take_if(|_| which(from) != which(to));
            }
            Call::Read { fd: index, len, offset } => {
                vector(memory, (*len).into())?;
                let list = GuestPtr::new((VECTOR, 1));
                let len = match offset {
                    Some(offset) => wasi.fd_pread(memory, fd(index), list, (*offset).into()).await?,
                    None => wasi.fd_read(memory, fd(index), list).await?,
                };
                return Ok(String::from_utf8_lossy(&filled(memory, len)?).into_owned());
            }
            Call::Write { fd: index, text, offset } => {
                let len = put(memory, BUFFER, text)?.len();
                vector(memory, len)?;
                let list = GuestPtr::new((VECTOR, 1));
                let len = match offset {
                    Some(offset) => wasi.fd_pwrite(memory, fd(index), list, (*offset).into()).await?,
                    None => wasi.fd_write(memory, fd(index), list).await?,
                };
                return Ok(len.to_string());
            }
            Call::Seek { fd: index, by, whence } => {
                let whence = [Whence::Set, Whence::Cur, Whence::End][usize::from(whence % 3)];
                return Ok(wasi.fd_seek(memory, fd(index), (*by).into(), whence).await?.to_string());
            }
            Call::Tell(index) => return Ok(wasi.fd_tell(memory, fd(index))?.to_string()),
            Call::Resize(index, size) => wasi.fd_filestat_set_size(memory, fd(index), (*size).into()).await?,
            Call::SetAppend(index, append) => {
                wasi.fd_fdstat_set_flags(memory, fd(index), appending(*append))?
            }
            Call::Describe(index) => {
                let found = wasi.fd_fdstat_get(memory, fd(index)).await?;
                let access = found.fs_rights_base & (Rights::FD_READ | Rights::FD_WRITE | Rights::FD_SEEK);
                let access = (found.fs_filetype == Filetype::RegularFile).then_some(access);
                return Ok(format!("{:?} {:?} {access:?}", found.fs_filetype, found.fs_flags));
            }
            Call::Status(index) => return Ok(status(wasi.fd_filestat_get(memory, fd(index)).await?)),
            Call::List(index) => {
                let len = wasi.fd_readdir(memory, fd(index), GuestPtr::new(BUFFER), ROOM, 0).await?;
                return Ok(entries(&filled(memory, len)?));
            }
            Call::PathStatus { at, path, follow } => {
                let path = put(memory, one, path)?;
                return Ok(status(wasi.path_filestat_get(memory, fd(at), lookup(*follow), path).await?));
            }
            Call::SetTime { at, path, follow } => {
                let (path, time, flags) =
                    (put(memory, one, path)?, 1_000_000_000_000_000_000, lookup(*follow));
                wasi.path_filestat_set_times(memory, fd(at), flags, path, 0, time, Fstflags::MTIM).await?;
                return Ok(wasi.path_filestat_get(memory, fd(at), flags, path).await?.mtim.to_string());
            }
            Call::MakeDirectory(at, path) | Call::RemoveDirectory(at, path) | Call::RemoveFile(at, path) => {
                let path = put(memory, one, path)?;
                match call {
                    Call::MakeDirectory(..) => wasi.path_create_directory(memory, fd(at), path).await?,
                    Call::RemoveDirectory(..) => wasi.path_remove_directory(memory, fd(at), path).await?,
                    _ => wasi.path_unlink_file(memory, fd(at), path).await?,
                }
            }
            Call::Rename(from_at, from, to_at, to) | Call::Link(from_at, from, to_at, to) => {
                let (from, to) = (put(memory, one, from)?, put(memory, other, to)?);
                match call {
                    Call::Rename(..) => wasi.path_rename(memory, fd(from_at), from, fd(to_at), to).await?,
                    _ => wasi.path_link(memory, fd(from_at), lookup(false), from, fd(to_at), to).await?,
                }
            }
            Call::Symlink { target, at, path } => {
                let (target, path) = (put(memory, one, target)?, put(memory, other, path)?);
                wasi.path_symlink(memory, target, fd(at), path).await?;
            }
            Call::ReadLink(at, path) => {
                let path = put(memory, one, path)?;
                let len = wasi.path_readlink(memory, fd(at), path, GuestPtr::new(BUFFER), ROOM).await?;
                return Ok(String::from_utf8_lossy(&filled(memory, len)?).into_owned());
            }
        }
        Ok(String::new())
    }
}
