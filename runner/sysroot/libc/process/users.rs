//! Looks up users and groups in `/etc/passwd` and `/etc/group`.

use crate::errno::{self, Result};
use crate::files::whole::read_file;
use crate::text::strings::{self, bytes};
use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::mem::{MaybeUninit, zeroed};
use core::ptr::null_mut;
use libc::{ERANGE, c_char, c_int, gid_t, group, passwd, size_t, uid_t};

/// The fields of a line. Both files have the name first and the id third.
#[derive(Clone, Copy)]
struct Line<'a>(&'a [u8]);

impl<'a> Line<'a> {
    fn text(self, index: usize) -> &'a [u8] {
        self.0.split(|byte| *byte == b':').nth(index).unwrap_or_default()
    }

    fn number(self, index: usize) -> Option<u32> {
        str::from_utf8(self.text(index)).ok()?.parse().ok()
    }

    /// Of a group.
    fn members(self) -> impl Iterator<Item = &'a [u8]> {
        self.text(3).split(|byte| *byte == b',').filter(|name| !name.is_empty())
    }
}

/// Each line that has an id, with that id.
fn lines(file: &[u8]) -> impl Iterator<Item = (Line<'_>, u32)> {
    file.split(|byte| *byte == b'\n').map(Line).filter_map(|line| Some((line, line.number(2)?)))
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Name(&'a [u8]),
    Id(u32),
}

/// What is left of the caller's buffer for the strings of an entry.
struct Buffer {
    next: *mut c_char,
    room: usize,
}

impl Buffer {
    unsafe fn take<T>(&mut self, count: usize) -> Result<*mut T> {
        let padding = self.next.align_offset(align_of::<T>());
        self.room = self.room.checked_sub(padding + count * size_of::<T>()).ok_or(ERANGE)?;
        let start = self.next.add(padding).cast::<T>();
        self.next = start.add(count).cast();
        Ok(start)
    }

    unsafe fn string(&mut self, text: &[u8]) -> Result<*mut c_char> {
        self.take(text.len() + 1).inspect(|start| _ = strings::write(*start, text))
    }
}

trait Entry: Sized {
    const FILE: &CStr;

    unsafe fn read(line: Line, id: u32, buffer: &mut Buffer) -> Result<Self>;
}

impl Entry for passwd {
    const FILE: &CStr = c"/etc/passwd";

    unsafe fn read(line: Line, id: u32, buffer: &mut Buffer) -> Result<passwd> {
        Ok(passwd {
            pw_name: buffer.string(line.text(0))?,
            pw_passwd: buffer.string(line.text(1))?,
            pw_uid: id,
            pw_gid: line.number(3).unwrap_or(id),
            pw_gecos: buffer.string(line.text(4))?,
            pw_dir: buffer.string(line.text(5))?,
            pw_shell: buffer.string(line.text(6))?,
        })
    }
}

impl Entry for group {
    const FILE: &CStr = c"/etc/group";

    unsafe fn read(line: Line, id: u32, buffer: &mut Buffer) -> Result<group> {
        let count = line.members().count();
        let members = buffer.take::<*mut c_char>(count + 1)?;
        for (index, name) in line.members().enumerate() {
            *members.add(index) = buffer.string(name)?;
        }
        *members.add(count) = null_mut();
        Ok(group {
            gr_name: buffer.string(line.text(0))?,
            gr_passwd: buffer.string(line.text(1))?,
            gr_gid: id,
            gr_mem: members,
        })
    }
}

/// Fills `entry` and gives it, or null if there is no such entry.
unsafe fn find<E: Entry>(key: Key, entry: *mut E, mut buffer: Buffer) -> Result<*mut E> {
    let file = read_file(E::FILE)?;
    let is_wanted = |(line, id): &(Line, u32)| match key {
        Key::Name(name) => line.text(0) == name,
        Key::Id(wanted) => *id == wanted,
    };
    let Some((line, id)) = lines(&file).find(is_wanted) else { return Ok(null_mut()) };
    entry.write(E::read(line, id, &mut buffer)?);
    Ok(entry)
}

unsafe fn find_into<E: Entry>(
    key: Key,
    entry: *mut E,
    next: *mut c_char,
    room: size_t,
    found: *mut *mut E,
) -> c_int {
    let result = find(key, entry, Buffer { next, room });
    *found = result.unwrap_or(null_mut());
    errno::number(result)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpwuid_r(
    id: uid_t,
    entry: *mut passwd,
    buffer: *mut c_char,
    room: size_t,
    found: *mut *mut passwd,
) -> c_int {
    find_into(Key::Id(id), entry, buffer, room, found)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpwnam_r(
    name: *const c_char,
    entry: *mut passwd,
    buffer: *mut c_char,
    room: size_t,
    found: *mut *mut passwd,
) -> c_int {
    find_into(Key::Name(bytes(name)), entry, buffer, room, found)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getgrgid_r(
    id: gid_t,
    entry: *mut group,
    buffer: *mut c_char,
    room: size_t,
    found: *mut *mut group,
) -> c_int {
    find_into(Key::Id(id), entry, buffer, room, found)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getgrnam_r(
    name: *const c_char,
    entry: *mut group,
    buffer: *mut c_char,
    room: size_t,
    found: *mut *mut group,
) -> c_int {
    find_into(Key::Name(bytes(name)), entry, buffer, room, found)
}

/// Where the functions without a buffer keep their last result. As in C, threads that share it race.
struct LastResult<E>(UnsafeCell<(MaybeUninit<E>, [c_char; 256])>);

unsafe impl<E> Sync for LastResult<E> {}

impl<E: Entry> LastResult<E> {
    unsafe fn find(&self, key: Key) -> *mut E {
        let (entry, buffer) = &mut *self.0.get();
        errno::pointer(find(
            key,
            entry.as_mut_ptr(),
            Buffer { next: buffer.as_mut_ptr(), room: buffer.len() },
        ))
    }
}

static LAST_USER: LastResult<passwd> = unsafe { zeroed() };
static LAST_GROUP: LastResult<group> = unsafe { zeroed() };

#[unsafe(no_mangle)]
unsafe extern "C" fn getpwuid(id: uid_t) -> *mut passwd {
    LAST_USER.find(Key::Id(id))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getpwnam(name: *const c_char) -> *mut passwd {
    LAST_USER.find(Key::Name(bytes(name)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getgrgid(id: gid_t) -> *mut group {
    LAST_GROUP.find(Key::Id(id))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getgrnam(name: *const c_char) -> *mut group {
    LAST_GROUP.find(Key::Name(bytes(name)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getgrouplist(
    user: *const c_char,
    own: gid_t,
    groups: *mut gid_t,
    count: *mut c_int,
) -> c_int {
    let file = read_file(group::FILE);
    let others = lines(file.as_deref().unwrap_or_default())
        .filter(|(line, id)| *id != own && line.members().any(|name| name == bytes(user)))
        .map(|(_, id)| id);
    let room = count.replace(0);
    for id in [own].into_iter().chain(others) {
        if *count < room {
            *groups.add(*count as usize) = id;
        }
        *count += 1;
    }
    if *count > room { -1 } else { *count }
}
