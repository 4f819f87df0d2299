//! The calls that start a program: the private one for `posix_spawn`, and `execve`.

use crate::wasm::abi::linux::files::arguments::O_CLOEXEC;
use crate::wasm::abi::linux::files::mapping::{Touched, coherently};
use crate::wasm::abi::linux::files::open;
use crate::wasm::abi::linux::protocol::{ADDRESS_OFFSET, EXEC_SEARCHING, SPAWN, file_action};
use crate::wasm::abi::linux::syscall::{Answer, Syscall, lacking, read_longs};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::processes::spawn::{Command, FileAction, Grouping, SpawnOptions};
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::fs::path::LONGEST_PATH;
use ndwasm_kernel::{Capability, Errno, Result};
use syscalls::x86_64::Sysno;

/// Linux's bounds for one argument or variable, and for all of them with their pointers, under the usual stack limit.
const LONGEST_TEXT: usize = 128 << 10;
const MOST_BYTES: usize = 2 << 20;

/// A real program has a few, or one for each descriptor that it may have open.
const MOST_ACTIONS: u64 = 1 << 16;

/// The flags of `posix_spawnattr_setflags`.
const SET_GROUP: u64 = 2;
const SET_DEFAULT_SIGNALS: u64 = 4;
const SET_SIGNAL_MASK: u64 = 8;
const SET_SCHEDULING: u64 = 16 | 32;
const SET_SESSION: u64 = 128;

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [a, b, c, d, e, _] = syscall.args;
    Some(match (syscall.number, syscall.known()) {
        (SPAWN, _) => spawn(call, [a, b, c, d], e),
        (EXEC_SEARCHING, _) => exec(call, [a, b, c, d]),
        (ADDRESS_OFFSET, _) => Ok(call.os.process.heap_offset().into()),
        (_, Some(Sysno::execve)) => exec(call, [a, b, c, 0]),
        _ => return None,
    })
}

fn spawn(call: &mut HostCall, program: [u64; 4], options: u64) -> Answer {
    let command = command(call, program)?;
    let [flags, group, default_signals, mask, actions, count] = read_longs(call, options)?;
    if flags & SET_SCHEDULING != 0 {
        return lacking(call, Capability::Feature("a scheduling policy for a child"));
    }
    if count > MOST_ACTIONS {
        return Err(Errno::Nomem.into());
    }
    let options = SpawnOptions {
        actions: (0..count).map(|index| action(call, actions, index)).collect::<Result<_>>()?,
        grouping: match (flags & SET_SESSION != 0, flags & SET_GROUP != 0, group as i32) {
            // The leader of a session cannot change its group.
            (true, true, _) => return Err(Errno::Perm.into()),
            (true, false, _) => Grouping::NewSession,
            (false, true, 0) => Grouping::NewGroup,
            (false, true, id) => Grouping::Join(id),
            (false, false, _) => Grouping::Inherited,
        },
        default_signals: if flags & SET_DEFAULT_SIGNALS != 0 { default_signals } else { 0 },
        blocked_signals: (flags & SET_SIGNAL_MASK != 0).then_some(mask),
    };
    coherently(call, Touched::Any, |call| call.os.spawn(&command, &options).map(u64::from))
}

fn exec(call: &mut HostCall, program: [u64; 4]) -> Answer {
    let command = command(call, program)?;
    coherently(call, Touched::Any, |call| call.os.exec(&command).map(|never| match never {}))
}

fn command(call: &mut HostCall, [path, args, variables, search_path]: [u64; 4]) -> Result<Command> {
    let mut room = MOST_BYTES;
    let (args, variables) = (texts(call, args, &mut room)?, texts(call, variables, &mut room)?);
    call.os.kernel.work.bytes += (MOST_BYTES - room) as u64;
    // Linux gives a program that is started with no arguments an empty one.
    let args = if args.is_empty() { vec![Vec::new()] } else { args };
    let search_path =
        (search_path != 0).then(|| call.memory.c_string(search_path, LONGEST_TEXT)).transpose()?;
    Ok(Command { path: path_at(call, path)?, search_path: search_path.map(<[u8]>::to_vec), args, variables })
}

fn path_at(call: &HostCall, address: u64) -> Result<Vec<u8>> {
    Ok(call.memory.c_string(address, LONGEST_PATH)?.to_vec())
}

/// Reads a list of strings that ends in a null pointer, and takes their size from `room`.
fn texts(call: &HostCall, mut list: u64, room: &mut usize) -> Result<Vec<Vec<u8>>> {
    let mut texts = Vec::new();
    while list != 0
        && let address @ 1.. = read_longs::<1>(call, list)?[0]
    {
        let text = call.memory.c_string(address, LONGEST_TEXT)?;
        let left = room.checked_sub(text.len() + 1 + size_of::<u64>()).filter(|_| text.len() < LONGEST_TEXT);
        *room = left.ok_or(Errno::TooBig)?;
        texts.push(text.to_vec());
        list += size_of::<u64>() as u64;
    }
    Ok(texts)
}

fn action(call: &HostCall, list: u64, index: u64) -> Result<FileAction> {
    let [kind, fd, a, b, c] = read_longs(call, list.saturating_add(index * size_of::<[u64; 5]>() as u64))?;
    Ok(match kind {
        file_action::CLOSE => FileAction::Close(fd as Fd),
        file_action::DUPLICATE => FileAction::Duplicate { from: fd as Fd, to: b as Fd },
        file_action::OPEN => FileAction::Open {
            fd: fd as Fd,
            path: path_at(call, a)?,
            options: open::options(b, c)?,
            closes_on_exec: b & O_CLOEXEC != 0,
        },
        file_action::CHANGE_DIRECTORY => FileAction::ChangeDirectory(path_at(call, a)?),
        file_action::CHANGE_TO_OPEN_DIRECTORY => FileAction::ChangeToOpenDirectory(fd as Fd),
        _ => return Err(Errno::Inval.into()),
    })
}
