//! Hooks for environment variables.
//!
//! wasi-libc reads the environment once, so no later read would reach the host. It is given the baseline's variables,
//! and these hooks lay this world's over each read. Where a value differs, the host writes it to a block of the guest's.

use super::helpers::{LONGEST_STRING, MALLOC};
use crate::wasm::exec::host::abort::Abort;
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::role::Role;
use ndwasm_kernel::process::environment::{Deviating, Entry};
use ndwasm_kernel::trace::event::{AccessKind, Resource};
use ndwasm_model::Factor::Env;
use ndwasm_model::factors::env;
use std::collections::BTreeMap;
use std::ops::Range;
use wasm_encoder::BlockType::Empty;
use wasmtime::Result;

pub const GETENV: &str = "getenv";
pub const ENVIRON: &str = "environ";

/// Room for the text of every ambient variable that one world can set.
const TEXT_ROOM: usize = 1_536;
/// No system lets all variables together be longer.
const MOST_TEXT: usize = 16 << 20;

pub fn hooks(hooks: &mut Hooks) {
    let (wanted, given) =
        (hooks.host("scratch_wanted", scratch_wanted), hooks.host("scratch_given", scratch_given));
    let top_up_scratch = move |w: &mut Writer| {
        let [size] = w.locals();
        w.host(wanted).code.local_tee(size).if_(Empty).local_get(size);
        w.helper(MALLOC);
        w.host(given).code.end();
    };
    let (reads, writes) = (Role::leaking(&[Env]), Role::touching(&[Env]));

    let getenv = hooks.host("getenv", getenv);
    let wrapper = move |w: &mut Writer| {
        top_up_scratch(w);
        w.args(1).forward().host(getenv);
    };
    hooks.add(GETENV, wrapper).on(function("getenv", "i>i")).only_if(sees_every_read).audit(reads);

    let environ = hooks.host("environ", environ);
    let wrapper = move |w: &mut Writer| {
        top_up_scratch(w);
        w.forward().host(environ);
    };
    hooks
        .add(ENVIRON, wrapper)
        .on(function("__wasilibc_get_environ", ">i"))
        .only_if(sees_every_read)
        .audit(reads);

    let setenv = hooks.host("setenv", setenv);
    hooks
        .add("setenv", move |w| _ = w.args(3).host(setenv).forward())
        .on(function("setenv", "iii>i"))
        .audit(writes);
    hooks
        .add("unsetenv", move |w| _ = w.args(1).int(0).int(1).host(setenv).forward())
        .on(function("unsetenv", "i>i"))
        .audit(writes);

    let putenv = hooks.host("putenv", putenv);
    hooks
        .add("putenv", move |w| _ = w.args(1).host(putenv).forward())
        .on(function("putenv", "i>i"))
        .audit(writes);

    let clearenv = hooks.host("clearenv", |call: &mut HostCall| {
        call.os.process.environment.clear();
        Ok(())
    });
    hooks
        .add("clearenv", move |w| _ = w.host(clearenv).forward())
        .on(function("clearenv", ">i"))
        .audit(writes);
}

/// C code that names `environ` reads it without a call.
fn sees_every_read(module: &FunctionIndex) -> bool {
    module.has(MALLOC) && module.named("__wasilibc_initialize_environ_eagerly").is_empty()
}

/// Memory that the guest has allocated for the host's values. Its size does not depend on the values, so that an `env`
/// deviation does not move later allocations, which would be a change of `layout`.
#[derive(Default)]
struct Scratch {
    free: Range<u32>,
    /// The size that the guest was last asked to allocate.
    wanted: u32,
    /// The room that variables from settings or a recording need, once it is known.
    extra_text: Option<usize>,
    /// Where each value is. It is written once, so that its pointer stays valid.
    placed: BTreeMap<Vec<u8>, u32>,
}

impl Scratch {
    /// The address of a copy of `bytes` and four zeros, which end a string or a list.
    fn place(&mut self, memory: &mut GuestMemory, bytes: &[u8]) -> Result<u32> {
        if let Some(address) = self.placed.get(bytes) {
            return Ok(*address);
        }
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_multiple_of(4) + 4, 0);
        if padded.len() > self.free.len() {
            return Err(Abort::Trap("it has no memory left for an environment variable".to_owned()).into());
        }
        let address = self.free.start;
        memory.write(address, &padded)?;
        self.free.start += padded.len() as u32;
        self.placed.insert(bytes.to_vec(), address);
        Ok(address)
    }
}

fn string(memory: &GuestMemory, address: u32) -> Result<String> {
    Ok(String::from_utf8_lossy(memory.c_string(address, LONGEST_STRING)?).into_owned())
}

/// How many bytes the guest should allocate before it reads a variable. Zero if there is room.
fn scratch_wanted(HostCall { os, locals, .. }: &mut HostCall) -> Result<u32> {
    let scratch = locals.entry::<Scratch>();
    let extra_text =
        *scratch.extra_text.get_or_insert_with(|| env::extra_text(&mut os.kernel.oracle).min(MOST_TEXT));
    let needed = TEXT_ROOM + extra_text + 4 * (os.process.environment.most_entries() + 1);
    scratch.wanted = if scratch.free.len() < needed { 2 * needed as u32 } else { 0 };
    Ok(scratch.wanted)
}

fn scratch_given(call: &mut HostCall, address: u32) -> Result<()> {
    let scratch = call.locals.entry::<Scratch>();
    if address != 0 {
        scratch.free = address..address.saturating_add(scratch.wanted);
    }
    Ok(())
}

/// What `getenv` gives, where libc's own gave `found`.
fn getenv(HostCall { os, memory, locals, .. }: &mut HostCall, name: u32, found: u32) -> Result<u32> {
    let name = string(memory, name)?;
    // Rust's std reads this to print a panic, which is no choice of the test's.
    if os.thread.is_reporting_failure && name == "RUST_BACKTRACE" {
        return Ok(found);
    }
    os.note_access(Resource::Variable(&name), AccessKind::Read);
    match os.process.environment.deviating(&mut os.kernel.oracle, &name) {
        None => Ok(found),
        Some(Deviating::Unset) => Ok(0),
        Some(Deviating::Set(value)) => locals.entry::<Scratch>().place(memory, value.as_bytes()),
    }
}

/// The address of this world's list of variables, where libc's own is at `list`.
fn environ(HostCall { os, memory, locals, .. }: &mut HostCall, list: u32) -> Result<u32> {
    os.note_access(Resource::Environment, AccessKind::Read);
    let environment = &os.process.environment;
    if environment.is_all_set() || list == 0 {
        return Ok(list);
    }
    let mut entries = Vec::new();
    for index in 0..environment.most_entries() as u32 {
        match memory.word(list, index)? {
            0 => break,
            address => entries.push(Entry { text: string(memory, address)?, original: Some(address) }),
        }
    }
    environment.vary(&mut os.kernel.oracle, &mut entries);
    let (scratch, mut addresses) = (locals.entry::<Scratch>(), Vec::new());
    for Entry { text, original } in entries {
        addresses.extend(original.map_or_else(|| scratch.place(memory, text.as_bytes()), Ok)?.to_le_bytes());
    }
    scratch.place(memory, &addresses)
}

/// A `value` of zero unsets the variable.
fn setenv(HostCall { os, memory, .. }: &mut HostCall, name: u32, value: u32, overwrite: u32) -> Result<()> {
    let name = string(memory, name)?;
    os.note_access(Resource::Variable(&name), AccessKind::Write);
    os.note_access(Resource::Environment, AccessKind::Write);
    if overwrite != 0 || os.process.environment.get(&mut os.kernel.oracle, &name).is_none() {
        os.process.environment.set(name, (value != 0).then(|| string(memory, value)).transpose()?);
    }
    Ok(())
}

fn putenv(HostCall { os, memory, .. }: &mut HostCall, entry: u32) -> Result<()> {
    let entry = string(memory, entry)?;
    match entry.split_once('=') {
        Some((name, value)) => os.process.environment.set(name.to_owned(), Some(value.to_owned())),
        None => os.process.environment.set(entry, None),
    }
    Ok(())
}
