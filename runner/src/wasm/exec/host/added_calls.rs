//! The host's side of the calls that the rewriter adds to every module. `instrument/abi.rs` says what each is for.

use super::abort::{Abort, at_limit};
use super::guest_info::GuestInfo;
use super::host_call::{Attempt, await_turn, host_call, link_system_call};
use crate::wasm::exec::state::HostCall;
use crate::wasm::exec::store::{Memory, StoreData, collect_work};
use crate::wasm::instrument::abi::{self, Call, MODULE, Variant};
use crate::wasm::module::width::PointerWidth;
use ndwasm_kernel::calls::wait::FutexResult;
use ndwasm_kernel::personality::MACHINE_MEMORY;
use ndwasm_kernel::process::table::FIRST_PROCESS;
use ndwasm_kernel::trace::event::{AccessKind, CodeAddress, Event, PlainAccess, Region, Resource};
use ndwasm_kernel::{Capability, Context, Error, Limit, Stop};
use wasmtime::{Linker, Result, SharedMemory, WasmTy};

type Caller<'a> = wasmtime::Caller<'a, StoreData>;

/// A thread that panics without unwinding keeps its locks, and another may spin on one for ever. So the run gets only
/// this many more reports of long loops, about two million turns, to end by itself.
const LOOPS_AFTER_LOST_THREAD: u32 = 64;

pub fn link(linker: &mut Linker<StoreData>, variant: Variant, width: PointerWidth) -> Result<()> {
    match width {
        PointerWidth::Bits32 => link_with_pointers::<u32>(linker, variant, |pages| pages as u32)?,
        PointerWidth::Bits64 => link_with_pointers::<u64>(linker, variant, |pages| pages)?,
    }
    linker.func_wrap(MODULE, Call::Looped.name(), looped)?;
    linker.func_wrap(MODULE, Call::Worked.name(), worked)?;
    linker.func_wrap(MODULE, Call::Refuse.name(), refuse)?;
    linker.func_wrap(MODULE, Call::Probe.name(), probe)?;
    linker.func_wrap(MODULE, Call::LeftOut.name(), || Result::<()>::Err(Abort::NeedsThreads.into()))?;
    match variant {
        Variant::SingleThreaded => linker.func_wrap(MODULE, Call::Switch.name(), || ())?,
        Variant::MultiThreaded => {
            linker.func_wrap_async(MODULE, Call::Switch.name(), |mut caller: Caller, (): ()| {
                Box::new(async move { await_turn(&mut caller).await })
            })?
        }
    };
    Ok(())
}

/// The calls whose types depend on the type `P` of a pointer.
fn link_with_pointers<P: WasmTy + Into<u64> + Copy + Sync + 'static>(
    linker: &mut Linker<StoreData>,
    variant: Variant,
    narrow: fn(u64) -> P,
) -> Result<()> {
    link_system_call!(linker, variant, MODULE, Call::Wait32.name(), wait32, (a: P, b: u32, c: i64, d: P))?;
    link_system_call!(linker, variant, MODULE, Call::Wait64.name(), wait64, (a: P, b: u64, c: i64, d: P))?;
    linker.func_wrap(MODULE, Call::Notify.name(), notify::<P>)?;
    linker.func_wrap(MODULE, Call::Point.name(), |caller: Caller, at: P, bits| {
        point(caller, at.into(), bits)
    })?;
    linker.func_wrap(MODULE, Call::Plain.name(), |caller: Caller, at: P, id, bits| {
        plain(caller, at.into(), id, bits)
    })?;
    linker.func_wrap(MODULE, Call::Allocated.name(), |mut caller: Caller, at: P, size: P| {
        note_allocated(&mut caller.data_mut().os(), at.into(), size.into());
    })?;
    linker.func_wrap(MODULE, Call::Grow.name(), move |caller: Caller, pages: P| {
        grow(caller, pages.into()).map(narrow)
    })?;
    Ok(())
}

/// Ends a run that has passed its bound on counted work: a reducer's candidate, a slow test's first run, or a search for races.
fn check_work(call: &HostCall) -> Result<()> {
    let most = call.setup.most_work;
    if call.os.kernel.work.so_far() > most { Err(at_limit(Limit::Work(most))) } else { Ok(()) }
}

fn looped(mut caller: Caller) -> Result<()> {
    collect_work(&mut caller);
    if let Some(loops) = &mut caller.data_mut().state().loops_since_lost_thread {
        *loops += 1;
        if *loops > LOOPS_AFTER_LOST_THREAD {
            return Err(Stop::Deadlock.into());
        }
    }
    host_call(&mut caller, |call| {
        check_work(call)?;
        // Up to here a hurried run is like any other, so it has come to the same hang.
        if call.os.hangs(call.memory.whole())
            && !(call.setup.config.is_hurried && call.os.hurry(call.memory.whole(), call.guest.bounds.get()))
        {
            return Err(Stop::Hang.into());
        }
        call.os.note_loop_turns(abi::LOOP_TURNS as u64);
        // A thread that has lost its turn looks when it gets that back.
        let has_turn = call.os.kernel.scheduler.current() == Some(call.os.thread.id);
        if has_turn { Ok(call.os.check_killed()?) } else { Ok(()) }
    })
}

fn worked(mut caller: Caller, instructions: u64) -> Result<()> {
    let work = &mut caller.data_mut().state().system.kernel.work;
    work.instructions = work.instructions.saturating_add(instructions);
    host_call(&mut caller, |call| check_work(call))
}

fn wait32<P: Into<u64>>(
    call: &mut HostCall,
    address: P,
    expected: u32,
    timeout: i64,
    offset: P,
) -> Result<Attempt<u32>> {
    wait(call, address.into().saturating_add(offset.into()), &expected.to_le_bytes(), timeout)
}

fn wait64<P: Into<u64>>(
    call: &mut HostCall,
    address: P,
    expected: u64,
    timeout: i64,
    offset: P,
) -> Result<Attempt<u32>> {
    wait(call, address.into().saturating_add(offset.into()), &expected.to_le_bytes(), timeout)
}

/// A negative timeout is none. The results are those of `memory.atomic.wait`.
fn wait(call: &mut HostCall, address: u64, expected: &[u8], timeout: i64) -> Result<Attempt<u32>> {
    let bad_address =
        |cause: &dyn std::fmt::Display| Abort::Trap(format!("it waited on a bad address: {cause}"));
    let found = call.memory.bytes(address, expected.len() as u64).map_err(|cause| bad_address(&cause))?;
    if !address.is_multiple_of(expected.len() as u64) {
        return Err(bad_address(&"it is not aligned").into());
    }
    Ok(match call.os.futex_wait(address, found == expected, u64::try_from(timeout).ok()) {
        Ok(FutexResult::Woken) => Attempt::Done(0),
        Ok(FutexResult::NotEqual) => Attempt::Done(1),
        Ok(FutexResult::TimedOut) => Attempt::Done(2),
        Err(Error::Blocked(wait)) => call.os.block(wait).map(|()| Attempt::Again)?,
        Err(other) => wasmtime::bail!("a wait on a futex gave {other:?}"),
    })
}

fn notify<P: Into<u64>>(mut caller: Caller, address: P, most: u32, offset: P) -> Result<u32> {
    host_call(&mut caller, |call| Ok(call.os.futex_wake(address.into().saturating_add(offset.into()), most)))
}

fn point(mut caller: Caller, address: u64, bits: i32) -> Result<(u32, u32)> {
    host_call(&mut caller, |HostCall { os, guest, .. }| {
        let region = match region(os, guest, address) {
            Region::Static if bits & abi::point::IN_RUNTIME != 0 => Region::RuntimeStatic,
            other => other,
        };
        let resource = match address {
            abi::THREAD_LIFE => Resource::ThreadLife,
            _ => Resource::Memory { address: os.process.global_address(address), region },
        };
        os.point(resource, kind_of(bits));
        Ok(((os.kernel.scheduler.current() != Some(os.thread.id)).into(), os.kernel.scheduler.stride()))
    })
}

/// A child's statics end with it, so no other test can see them.
fn region(os: &Context, guest: &GuestInfo, address: u64) -> Region {
    let is_static = u32::try_from(address).is_ok_and(|it| guest.features.statics.contains(&it));
    if is_static && os.process.index == FIRST_PROCESS { Region::Static } else { Region::Other }
}

fn kind_of(bits: i32) -> AccessKind {
    if bits & abi::point::WRITES != 0 { AccessKind::Write } else { AccessKind::Read }
}

fn plain(mut caller: Caller, address: u64, id: u32, bits: i32) -> Result<(u32, i32)> {
    host_call(&mut caller, |HostCall { os, guest, .. }| {
        let region = region(os, guest, address);
        let (address, bytes) = (os.process.global_address(address), (bits >> abi::point::SIZE_SHIFT) as u8);
        let is_wanted = os.plain_access(PlainAccess { id, address, bytes, kind: kind_of(bits) }, region);
        let has_lost_turn = os.kernel.scheduler.current() != Some(os.thread.id);
        Ok((has_lost_turn.into(), if is_wanted { !0 } else { 0 }))
    })
}

/// Tells those who look for races that this memory has a new use.
pub fn note_allocated(os: &mut Context, address: u64, size: u64) {
    let start = os.process.global_address(address);
    os.emit(Event::Allocated(start..start.saturating_add(size)));
}

fn grow(caller: Caller, pages: u64) -> Result<u64> {
    match caller.data().memory.clone() {
        Some(Memory::Own(memory)) => grow_narrowed(caller, memory, pages),
        Some(Memory::Shared(memory)) => grow_shared(caller, &memory, pages),
        None => Ok(u64::MAX),
    }
}

/// A refusal is a limit of ours, unless Linux too would refuse that much.
fn grow_narrowed(mut caller: Caller, memory: wasmtime::Memory, pages: u64) -> Result<u64> {
    let (desired, most) = (memory.size(&caller).saturating_add(pages), memory.ty(&caller).maximum());
    let account = &mut caller.data_mut().os().process.memory;
    if desired <= most.unwrap_or(abi::MOST_PAGES) && account.has_room_for(pages << 16) {
        return memory.grow(caller, pages);
    }
    account.was_refused |= desired <= MACHINE_MEMORY >> 16;
    Ok(u64::MAX)
}

/// The engine asks no limiter about a shared memory, so the limit is kept here.
fn grow_shared(mut caller: Caller, memory: &SharedMemory, pages: u64) -> Result<u64> {
    let most = (caller.data_mut().state().setup.config.limits.memory >> 16).min(abi::MOST_PAGES);
    let fits = memory.size().saturating_add(pages) <= most;
    // A shared memory cannot move, and a host with little address space has reserved less than the limit for it.
    let before = fits.then(|| memory.grow(pages)).transpose().map_err(|_| at_limit(Limit::AddressSpace))?;
    let is_wide = caller.data_mut().state().guest.features.width == PointerWidth::Bits64;
    let is_past_machine = is_wide && memory.size().saturating_add(pages) > MACHINE_MEMORY >> 16;
    caller.data_mut().os().process.memory.was_refused |= !fits && !is_past_machine;
    if fits {
        caller.data_mut().os().map_memory(pages << 16).map_err(at_limit)?;
    }
    Ok(before.unwrap_or(u64::MAX))
}

fn refuse(mut caller: Caller, capability: u32) {
    if let Some(capability) = Capability::ALL.into_iter().nth(capability as usize) {
        caller.data_mut().os().kernel.refuse(capability);
    }
}

fn probe(mut caller: Caller, block: u32) {
    caller.data_mut().os().emit(Event::Block(CodeAddress::new(block)));
}
