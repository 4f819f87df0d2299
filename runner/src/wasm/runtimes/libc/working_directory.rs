//! Starts a guest in its package's directory, which WASI has no way to do.
//!
//! A WASI program starts in `/`, and has the code to be anywhere else only if it calls `chdir`. So until it does, each
//! relative path is made absolute on its way into libc. From then on libc knows the directory, and nothing is changed.

use super::helpers::{FREE, LONGEST_STRING, MALLOC, has_heap};
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::writer::Writer;
use ndwasm_kernel::trace::event::{AccessKind, Resource};
use std::collections::VecDeque;
use wasm_encoder::BlockType::Empty;
use wasmtime::Result;

/// A path is needed until its call reaches the host, and a call has two at most. This many are kept, so that 32 threads
/// can be at that point together.
const KEPT_PATHS: usize = 64;

#[derive(Default)]
struct AbsolutePaths {
    /// Whether the guest has changed its directory, so that libc knows it.
    is_known_to_libc: bool,
    /// The path for which the guest is allocating a block, with its zero.
    pending: Vec<u8>,
    /// The guest's blocks that hold absolute paths, oldest first.
    blocks: VecDeque<u32>,
}

pub fn hooks(hooks: &mut Hooks) {
    let (length, write) =
        (hooks.host("absolute_length", absolute_length), hooks.host("absolute_write", absolute_write));
    let make_absolute = move |w: &mut Writer| {
        let (path, [len]) = (0, w.locals());
        w.get(path).host(length).code.local_tee(len).if_(Empty).local_get(len);
        w.helper(MALLOC).local_tee(path);
        w.host(write).helper(FREE).end();
        w.forward();
    };
    hooks
        .add("find path", make_absolute)
        .on(function("__wasilibc_find_relpath", "iiii>i"))
        .on(function("__wasilibc_find_relpath_alloc", "iiiii>i"))
        .only_if(has_heap);

    let getcwd = hooks.host("getcwd", getcwd);
    hooks.add("getcwd", move |w| _ = w.args(2).forward().host(getcwd)).on(function("getcwd", "ii>i"));

    let chdir = hooks.host("chdir", |call: &mut HostCall, result: u32| {
        call.os.note_access(Resource::WorkingDirectory, AccessKind::Write);
        call.locals.entry::<AbsolutePaths>().is_known_to_libc |= result == 0;
        Ok(result)
    });
    hooks.add("chdir", move |w| _ = w.forward().host(chdir)).on(function("chdir", "i>i"));
}

/// Reads the working directory, as long as libc does not know it.
fn directory(call: &mut HostCall) -> Option<Vec<u8>> {
    call.os.note_access(Resource::WorkingDirectory, AccessKind::Read);
    let directory = call.os.process.working_directory.as_deref()?;
    (!call.locals.entry::<AbsolutePaths>().is_known_to_libc).then(|| directory.into())
}

/// The length of a path's absolute form with its zero, or zero if it is to stay as it is.
fn absolute_length(call: &mut HostCall, path: u32) -> Result<u32> {
    if matches!(call.memory.array(path)?, [0 | b'/']) {
        return Ok(0);
    }
    let Some(directory) = directory(call) else { return Ok(0) };
    // Without this, `chdir(".")` would leave a dot in what `getcwd` gives.
    let path = call.memory.c_string(path, LONGEST_STRING)?;
    let path = if path == b"." { &[] } else { path.strip_prefix(b"./").unwrap_or(path) };
    let slash: &[u8] = if path.is_empty() { b"" } else { b"/" };
    let paths = call.locals.entry::<AbsolutePaths>();
    paths.pending = [&directory, slash, path, b"\0"].concat();
    Ok(paths.pending.len() as u32)
}

/// Writes that form into a block, and gives an earlier block that may now be freed, or zero.
fn absolute_write(call: &mut HostCall, block: u32) -> Result<u32> {
    let paths = call.locals.entry::<AbsolutePaths>();
    call.memory.write(block, &paths.pending)?;
    paths.blocks.push_back(block);
    Ok(if paths.blocks.len() > KEPT_PATHS { paths.blocks.pop_front().unwrap_or(0) } else { 0 })
}

/// libc has written its own idea of the directory to `buffer`, and has given `found`.
fn getcwd(call: &mut HostCall, buffer: u32, size: u32, found: u32) -> Result<u32> {
    if let Some(directory) =
        directory(call).filter(|directory| buffer != 0 && directory.len() < size as usize)
    {
        call.memory.write(buffer, &[&directory[..], b"\0"].concat())?;
    }
    Ok(found)
}
