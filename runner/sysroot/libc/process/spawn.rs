//! `posix_spawn`. Its attributes and file actions are only written down here, and the host carries them out.

use super::environment;
use crate::errno::{self, decode};
use crate::heap;
use crate::list::List;
use crate::protocol::{SEARCHES_CHILDS_PATH, SPAWN, file_action};
use crate::text::strings::{self, bytes};
use core::ptr::{NonNull, null};
use libc::{EBADF, EINVAL, c_char, c_int, c_short, mode_t, pid_t, sigset_t};

/// Every flag that `posix_spawnattr_setflags` takes on Linux is in the low byte.
const KNOWN_FLAGS: c_short = 0xff | SEARCHES_CHILDS_PATH;

/// What a `posix_spawnattr_t` holds.
#[derive(Clone, Copy, Default)]
struct Attributes {
    flags: c_short,
    group: pid_t,
    default_signals: u64,
    mask: u64,
}

/// What a `posix_spawn_file_actions_t` holds. Each action owns its path.
type Actions = List<[u64; 5]>;

const _: () = assert!(size_of::<Attributes>() <= size_of::<libc::posix_spawnattr_t>());
const _: () = assert!(size_of::<Actions>() <= size_of::<libc::posix_spawn_file_actions_t>());

type Texts = *const *const c_char;

/// Defines the two functions that differ only in whether they search `PATH`.
macro_rules! spawns {
    ($($name:ident: $searches:literal),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            id: *mut pid_t,
            path: *const c_char,
            actions: *const Actions,
            attributes: *const Attributes,
            arguments: Texts,
            variables: Texts,
        ) -> c_int {
            let attributes = attributes.as_ref().copied().unwrap_or_default();
            let options = options(actions.as_ref().map_or(&[], |it| it), attributes);
            let search_path = || match attributes.flags & SEARCHES_CHILDS_PATH {
                0 => libc::getenv(c"PATH".as_ptr()),
                _ => environment::listed(variables, b"PATH="),
            };
            let directories = if $searches { directories_for(path, search_path) } else { null() };
            let child = decode(syscall!(SPAWN, path, arguments, variables, directories, options.as_ptr()));
            errno::number(child.map(|child| id.as_mut().map(|id| *id = child as pid_t)))
        }
    )*};
}

spawns!(posix_spawn: false, posix_spawnp: true);

/// Where to look for a program, given how to read `PATH`. Null if it is named by a path.
pub unsafe fn directories_for(
    program: *const c_char,
    variable: impl FnOnce() -> *mut c_char,
) -> *const c_char {
    if bytes(program).is_empty() || bytes(program).contains(&b'/') {
        return null();
    }
    NonNull::new(variable()).map_or(c"/bin:/usr/bin".as_ptr(), |path| path.as_ptr())
}

fn options(actions: &[[u64; 5]], Attributes { flags, group, default_signals, mask }: Attributes) -> [u64; 6] {
    [flags as u64, group as u64, default_signals, mask, actions.as_ptr() as u64, actions.len() as u64]
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_init(attributes: *mut Attributes) -> c_int {
    attributes.write(Attributes::default());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_destroy(_attributes: *mut Attributes) -> c_int {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_setflags(attributes: *mut Attributes, flags: c_short) -> c_int {
    if flags & !KNOWN_FLAGS != 0 {
        return EINVAL;
    }
    (*attributes).flags = flags;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_getflags(attributes: *const Attributes, flags: *mut c_short) -> c_int {
    *flags = (*attributes).flags;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_setpgroup(attributes: *mut Attributes, group: pid_t) -> c_int {
    (*attributes).group = group;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_getpgroup(attributes: *const Attributes, group: *mut pid_t) -> c_int {
    *group = (*attributes).group;
    0
}

/// Only the first word of a set of signals is in use.
#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_setsigdefault(
    attributes: *mut Attributes,
    set: *const sigset_t,
) -> c_int {
    (*attributes).default_signals = *set.cast();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawnattr_setsigmask(attributes: *mut Attributes, set: *const sigset_t) -> c_int {
    (*attributes).mask = *set.cast();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_init(actions: *mut Actions) -> c_int {
    actions.write(List::new());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_destroy(actions: *mut Actions) -> c_int {
    for [_, _, path, ..] in actions.replace(List::new()).iter().filter(|[_, _, path, ..]| *path != 0) {
        heap::release(*path as *mut u8);
    }
    0
}

unsafe fn add(actions: *mut Actions, kind: u64, fd: c_int, path: *const c_char, numbers: [u64; 2]) -> c_int {
    if fd < 0 {
        return EBADF;
    }
    let copy = (!path.is_null()).then(|| heap::allocate(bytes(path).len() + 1, heap::ALIGNMENT)).transpose();
    errno::number(copy.and_then(|copy| {
        copy.into_iter().for_each(|copy| _ = strings::write(copy.cast(), bytes(path)));
        (*actions).push([kind, fd as u64, copy.map_or(0, |copy| copy as u64), numbers[0], numbers[1]])
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_addclose(actions: *mut Actions, fd: c_int) -> c_int {
    add(actions, file_action::CLOSE, fd, null(), [0; 2])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_adddup2(
    actions: *mut Actions,
    from: c_int,
    to: c_int,
) -> c_int {
    if to < 0 { EBADF } else { add(actions, file_action::DUPLICATE, from, null(), [to as u64, 0]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_addopen(
    actions: *mut Actions,
    fd: c_int,
    path: *const c_char,
    flags: c_int,
    mode: mode_t,
) -> c_int {
    add(actions, file_action::OPEN, fd, path, [flags as u64, mode.into()])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_addchdir_np(
    actions: *mut Actions,
    path: *const c_char,
) -> c_int {
    add(actions, file_action::CHANGE_DIRECTORY, 0, path, [0; 2])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_spawn_file_actions_addfchdir_np(actions: *mut Actions, fd: c_int) -> c_int {
    add(actions, file_action::CHANGE_TO_OPEN_DIRECTORY, fd, null(), [0; 2])
}
