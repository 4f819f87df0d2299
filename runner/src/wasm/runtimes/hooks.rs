//! The host's side of the hooks that instrumentation adds. [`Call`] documents each.

use super::rust::layouts::{PAYLOAD_METHODS, location};
use crate::wasm::exec::state::{Machine, Panic, Stop, Within};
use crate::wasm::exec::store::{StoreData, host_call};
use crate::wasm::instrument::abi;
use crate::wasm::instrument::abi::{Call, Directory, MODULE};
use crate::wasm::instrument::hook::Capability;
use crate::wasm::kernel::process::environment::{c_bytes, c_string};
use crate::wasm::module::symbols::CodeAddress;
use ndwasm_model::Factor;
use ndwasm_model::factors::{env, hash, layout, pid};
use std::sync::Arc;
use wasmtime::{Caller, Linker};
use wiggle::{GuestError, GuestMemory, GuestPtr};

/// `_SC_NPROCESSORS_CONF` and `_SC_NPROCESSORS_ONLN`.
const CPU_COUNT_NAMES: [u32; 2] = [83, 84];
const LONGEST_MESSAGE: u32 = 1 << 20;
const DEEPEST_WITHIN: usize = 64;

type Hooked<T> = Result<T, GuestError>;

macro_rules! link {
    ($linker:ident: $($call:ident($($arg:ident),*) => $hook:expr,)*) => {$(
        $linker.func_wrap(MODULE, Call::$call.name(), |mut caller: Caller<'_, StoreData> $(, $arg: u32)*| {
            host_call(&mut caller, |machine, memory| {
                $hook(machine, memory $(, $arg)*).map_err(|error: GuestError| {
                    Stop::Trap(format!("it passed a bad pointer to libc or std: {error}")).into()
                })
            })
        })?;
    )*};
}

pub fn link(linker: &mut Linker<StoreData>) -> wasmtime::Result<()> {
    link! { linker:
        Beside() => beside,
        NextTest() => Machine::next_test,
        EndTest(result) => Machine::end_test,
        ThreadName(result) => Machine::thread_name,
        ScratchWanted() => scratch_wanted,
        ScratchGiven(address) => scratch_given,
        Getenv(name, found) => getenv,
        Environ(list) => environ,
        Setenv(name, value, overwrite) => setenv,
        Putenv(entry) => putenv,
        Clearenv() => clearenv,
        Sysconf(name, found) => sysconf,
        PathLength(directory) => path_length,
        PathWrite(result, block) => path_write,
        AbsoluteLength(path) => absolute_length,
        AbsoluteWrite(block) => absolute_write,
        Getcwd(buffer, size, found) => getcwd,
        Chdir(result) => chdir,
        Draw(len) => draw,
        DrawBytes(address, len) => draw_bytes,
        Cpus(result) => cpus,
        ProcessId() => process_id,
        HashKeys(result) => hash_keys,
        HashSeed() => hash_seed,
        SharedSeeds(address) => shared_seeds,
        SeedDepth() => seed_depth,
        Enter(factor) => enter,
        Leave() => leave,
        Panic(location) => panic,
        PayloadGetter(vtable) => payload_getter,
        Throw(text, len) => throw,
        Allocating(size) => allocating,
        Unaligned() => unaligned,
        Needs(capability) => needs,
        Go(event, frame) => Machine::serve_go,
    }
    linker.func_wrap(MODULE, Call::Look.name(), |mut caller: Caller<'_, StoreData>, instructions: u64| {
        caller.data_mut().work.instructions += instructions;
        host_call(&mut caller, |machine, _| Ok(machine.check_work()?))
    })?;
    linker.func_wrap(MODULE, Call::ThreadId.name(), |caller: Caller<'_, StoreData>, id: u64| {
        caller.data().thread_id(id)
    })?;
    linker.func_wrap(MODULE, Call::Probe.name(), |mut caller: Caller<'_, StoreData>, block: u32| {
        let Machine { coverage, oracle, .. } = &mut **caller.data_mut();
        coverage.add(oracle.requester.thread, CodeAddress(block));
    })?;
    let sdk = |mut caller: Caller<'_, StoreData>, request, first, first_len, second, second_len| {
        let stretches = [(first, first_len), (second, second_len)];
        host_call(&mut caller, |machine, memory| machine.serve_sdk(memory, request, stretches))
    };
    linker.func_wrap(MODULE, Call::Sdk.name(), sdk)?;
    Ok(())
}

fn word(memory: &GuestMemory, address: u32, index: u32) -> Hooked<u32> {
    memory.read(GuestPtr::<u32>::new(address).add(index)?)
}

fn write_words(memory: &mut GuestMemory, address: u32, words: &[u32]) -> Hooked<()> {
    memory.copy_from_slice(words, GuestPtr::new((address, words.len() as u32)))
}

fn text(memory: &GuestMemory, address: u32, len: u32) -> Hooked<String> {
    let bytes = memory.as_cow(GuestPtr::new((address, len.min(LONGEST_MESSAGE))))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn beside(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u32> {
    Ok(machine.driver.beside())
}

fn scratch_wanted(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u32> {
    Ok(machine.environment.scratch_wanted(&machine.setting, &mut machine.oracle))
}

fn scratch_given(machine: &mut Machine, _: &mut GuestMemory, address: u32) -> Hooked<()> {
    machine.environment.scratch_given(address);
    Ok(())
}

fn getenv(machine: &mut Machine, memory: &mut GuestMemory, name: u32, found: u32) -> Hooked<u32> {
    let name = c_string(memory, name)?;
    if machine.is_panicking() && name == "RUST_BACKTRACE" {
        return Ok(found);
    }
    machine.note_use('v', &name, false);
    machine.environment.getenv(&machine.setting, &mut machine.oracle, memory, &name, found)
}

fn environ(machine: &mut Machine, memory: &mut GuestMemory, list: u32) -> Hooked<u32> {
    machine.note_use('v', "", false);
    machine.environment.environ(&machine.setting, &mut machine.oracle, memory, list)
}

fn setenv(
    machine: &mut Machine,
    memory: &mut GuestMemory,
    name: u32,
    value: u32,
    overwrite: u32,
) -> Hooked<()> {
    let name = c_string(memory, name)?;
    machine.note_use('v', &name, true);
    // The empty name stands for the list of all variables.
    machine.note_use('v', "", true);
    let setting = Arc::clone(&machine.setting);
    if overwrite != 0 || machine.environment.value(&setting, &mut machine.oracle, &name).is_none() {
        let value = (value != 0).then(|| c_string(memory, value)).transpose()?;
        machine.environment.set(name, value);
    }
    Ok(())
}

fn putenv(machine: &mut Machine, memory: &mut GuestMemory, entry: u32) -> Hooked<()> {
    let entry = c_string(memory, entry)?;
    match entry.split_once('=') {
        Some((name, value)) => machine.environment.set(name.to_owned(), Some(value.to_owned())),
        None => machine.environment.set(entry, None),
    }
    Ok(())
}

fn clearenv(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<()> {
    machine.environment.clear();
    Ok(())
}

fn sysconf(machine: &mut Machine, _: &mut GuestMemory, name: u32, found: u32) -> Hooked<u32> {
    Ok(if CPU_COUNT_NAMES.contains(&name) { env::cpus(&mut machine.oracle) } else { found })
}

/// Both directories follow their variable, and fall back as std does on Unix.
fn path_length(machine: &mut Machine, _: &mut GuestMemory, directory: u32) -> Hooked<u32> {
    let (name, fallback) =
        if directory == Directory::Home as u32 { ("HOME", env::HOME) } else { ("TMPDIR", "/tmp") };
    machine.note_use('v', name, false);
    let value = machine.environment.value(&machine.setting, &mut machine.oracle, name);
    machine.pending_path =
        value.filter(|path| !path.is_empty()).unwrap_or_else(|| fallback.to_owned()).into_bytes();
    Ok(machine.pending_path.len() as u32)
}

/// A `Some` of a `PathBuf` is the same words as the `PathBuf`. The hook is there only if their order is known.
fn path_write(machine: &mut Machine, memory: &mut GuestMemory, result: u32, block: u32) -> Hooked<()> {
    let len = machine.pending_path.len() as u32;
    memory.copy_from_slice(&machine.pending_path, GuestPtr::new((block, len)))?;
    machine
        .setting
        .features
        .layouts
        .vec
        .map_or(Ok(()), |vec| write_words(memory, result, &vec.words(block, len)))
}

fn absolute_length(machine: &mut Machine, memory: &mut GuestMemory, path: u32) -> Hooked<u32> {
    if matches!(memory.read(GuestPtr::<u8>::new(path))?, 0 | b'/') {
        return Ok(0);
    }
    machine.note_use('w', "", false);
    let Some(directory) = machine.working_directory.of(&machine.setting) else { return Ok(0) };
    // Without this, `chdir(".")` would leave a dot in what `getcwd` gives.
    let path = c_bytes(memory, path)?;
    let path = if path == b"." { &[] } else { path.strip_prefix(b"./").unwrap_or(&path) };
    let slash: &[u8] = if path.is_empty() { b"" } else { b"/" };
    machine.pending_path = [directory.as_bytes(), slash, path, b"\0"].concat();
    Ok(machine.pending_path.len() as u32)
}

fn absolute_write(machine: &mut Machine, memory: &mut GuestMemory, block: u32) -> Hooked<u32> {
    memory
        .copy_from_slice(&machine.pending_path, GuestPtr::new((block, machine.pending_path.len() as u32)))?;
    Ok(machine.working_directory.keep(block))
}

fn getcwd(
    machine: &mut Machine,
    memory: &mut GuestMemory,
    buffer: u32,
    size: u32,
    found: u32,
) -> Hooked<u32> {
    machine.note_use('w', "", false);
    let directory = machine.working_directory.of(&machine.setting);
    if let Some(directory) = directory.filter(|directory| buffer != 0 && directory.len() < size as usize) {
        let bytes = [directory.as_bytes(), b"\0"].concat();
        memory.copy_from_slice(&bytes, GuestPtr::new((buffer, bytes.len() as u32)))?;
    }
    Ok(found)
}

fn chdir(machine: &mut Machine, _: &mut GuestMemory, result: u32) -> Hooked<u32> {
    machine.note_use('w', "", true);
    machine.working_directory.handed_over |= result == 0;
    Ok(result)
}

fn draw(machine: &mut Machine, _: &mut GuestMemory, len: u32) -> Hooked<u64> {
    let mut bytes = [0; 8];
    machine.draw(&mut bytes[..len.min(8) as usize]);
    Ok(u64::from_le_bytes(bytes))
}

fn draw_bytes(machine: &mut Machine, memory: &mut GuestMemory, address: u32, len: u32) -> Hooked<()> {
    machine.random(memory, GuestPtr::new((address, len)))
}

fn cpus(machine: &mut Machine, memory: &mut GuestMemory, result: u32) -> Hooked<()> {
    let Some(ok) = machine.setting.features.layouts.io_ok else { return Ok(()) };
    write_words(memory, result, &[ok.into(), env::cpus(&mut machine.oracle)])
}

fn process_id(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u32> {
    Ok(pid::id(&mut machine.oracle))
}

fn hash_keys(machine: &mut Machine, memory: &mut GuestMemory, result: u32) -> Hooked<()> {
    let mut keys = [0; 16];
    match machine.within.last() {
        Some(Within::Fixed | Within::SharedSeed) => {}
        Some(Within::Seeding(Factor::Random)) => machine.draw(&mut keys),
        _ => hash::keys(&mut machine.oracle, &mut keys),
    }
    memory.copy_from_slice(&keys, GuestPtr::new((result, 16)))
}

fn hash_seed(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u64> {
    let mut seed = [0; 8];
    hash::keys(&mut machine.oracle, &mut seed);
    Ok(u64::from_le_bytes(seed))
}

fn shared_seeds(machine: &mut Machine, memory: &mut GuestMemory, address: u32) -> Hooked<u32> {
    let mut seeds = [0; 64];
    hash::shared_seed(&mut machine.oracle, &mut seeds);
    memory.copy_from_slice(&seeds, GuestPtr::new((address, 64))).map(|()| address)
}

/// It keeps the stack aligned, and leaves half of the spare stack.
fn seed_depth(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u32> {
    let mut bytes = [0; 2];
    let deviates = hash::shared_seed(&mut machine.oracle, &mut bytes);
    Ok(if deviates { 16 * u32::from(u16::from_le_bytes(bytes) % 512) } else { 0 })
}

fn enter(machine: &mut Machine, _: &mut GuestMemory, factor: u32) -> Hooked<()> {
    machine.within.truncate(DEEPEST_WITHIN);
    machine.within.push(match Factor::ALL.get(factor as usize) {
        Some(factor) => Within::Seeding(*factor),
        None if factor == abi::SHARED_SEED as u32 => Within::SharedSeed,
        None => Within::Fixed,
    });
    Ok(())
}

fn leave(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<()> {
    machine.within.pop();
    Ok(())
}

fn panic(machine: &mut Machine, memory: &mut GuestMemory, address: u32) -> Hooked<()> {
    let field = |index| word(memory, address, index);
    let file = text(memory, field(location::FILE)?, field(location::FILE_LEN)?).unwrap_or_default();
    let location =
        format!("{}:{}:{}", file.trim_end_matches('\0'), field(location::LINE)?, field(location::COLUMN)?);
    machine.panic = Some(Panic { location, ..Panic::default() });
    Ok(())
}

fn payload_getter(machine: &mut Machine, memory: &mut GuestMemory, vtable: u32) -> Hooked<u32> {
    let mut methods = PAYLOAD_METHODS.filter_map(|index| word(memory, vtable, index).ok());
    Ok(methods.find(|slot| machine.setting.features.payload_getters.contains(slot)).unwrap_or(0))
}

fn throw(machine: &mut Machine, memory: &mut GuestMemory, address: u32, len: u32) -> Hooked<()> {
    let message = (address != 0).then(|| text(memory, address, len)).transpose()?;
    let panic = machine.panic.get_or_insert_default();
    panic.thrown = true;
    panic.message = message.filter(|message| message != "Box<dyn Any>");
    Ok(())
}

fn allocating(machine: &mut Machine, _: &mut GuestMemory, size: u32) -> Hooked<(u32, u32, i32)> {
    let placement = layout::place(&mut machine.oracle, size);
    Ok((placement.twins, placement.gap, placement.fill.map_or(-1, i32::from)))
}

fn unaligned(machine: &mut Machine, _: &mut GuestMemory) -> Hooked<u32> {
    Ok(layout::unaligned(&mut machine.oracle).into())
}

fn needs(machine: &mut Machine, _: &mut GuestMemory, capability: u32) -> Hooked<()> {
    machine.needs = machine.needs.or(Capability::ALL.get(capability as usize).copied());
    Ok(())
}
