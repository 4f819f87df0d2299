//! Mappings of files.
//!
//! WebAssembly's memory has no pages to share, so a mapping is a copy. The guest's libc picks its place, in zeroed
//! memory, and serves anonymous mappings itself. A private mapping is filled once. A shared one is the same as its file
//! but for the guest's own stores: those are found by comparing the two before each call that could see the file, and
//! the copy is renewed after each call that has changed the file.

use super::arguments::{done, flags, int, usable};
use crate::wasm::abi::linux::syscall::{Answer, Syscall};
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::calls::files::mapping::MappedFile;
use ndwasm_kernel::fd::description::Mode;
use ndwasm_kernel::fd::table::Fd;
use ndwasm_kernel::process::table::FIRST_PROCESS;
use ndwasm_kernel::{Capability, Errno, Result};
use std::ops::Range;
use syscalls::x86_64::Sysno;

const PAGE: u64 = 4_096;
const PROT_WRITE: u64 = 2;
/// Each call on a file goes through all shared mappings, so their number has a bound.
const MOST_MAPPINGS: usize = 4_096;
/// The host compares bytes about this many times as fast as the work budget has it copy them.
const COMPARING_SPEED: u64 = 8;

#[derive(Clone)]
struct Mapping {
    /// In the guest's memory.
    pages: Range<u64>,
    file: MappedFile,
    offset: u64,
    /// The version of the file that it has a copy of, and how many of its bytes that file reached to.
    version: u64,
    filled: u64,
    /// Whether its descriptor allowed stores.
    may_store: bool,
    /// Whether any of it has ever been writable. Only then is it compared.
    was_writable: bool,
    /// Whether another mapping has had some of the same bytes.
    is_aliased: bool,
}

/// The shared mappings.
#[derive(Default)]
struct Mappings(Vec<Mapping>);

/// The files whose bytes a call may read or change.
#[derive(Clone, Copy)]
pub enum Touched<'a> {
    Files(&'a [Fd]),
    Any,
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> Range<u64> {
    one.start.max(other.start)..one.end.min(other.end)
}

impl Mapping {
    /// The bytes of the file that it is for.
    fn window(&self) -> Range<u64> {
        self.offset..self.offset + (self.pages.end - self.pages.start)
    }

    fn address_of(&self, offset: u64) -> u64 {
        self.pages.start + (offset - self.offset)
    }

    /// Some of its pages, as a mapping of their own.
    fn part(&self, pages: Range<u64>) -> Mapping {
        let skipped = pages.start - self.pages.start;
        let filled = self.filled.saturating_sub(skipped).min(pages.end - pages.start);
        Mapping { pages, offset: self.offset + skipped, filled, ..*self }
    }

    /// Copies the file into it. What lies past the file's end is zero.
    fn fill(&mut self, call: &mut HostCall) -> Result<()> {
        let bytes =
            call.os.load_mapped(self.file, self.offset, (self.pages.end - self.pages.start) as usize)?;
        let len = bytes.len() as u64;
        call.memory.write(self.pages.start, &bytes)?;
        call.memory.bytes_mut(self.pages.start + len, self.filled.saturating_sub(len))?.fill(0);
        (self.version, self.filled) = (call.os.mapped_version(self.file), len);
        call.os.kernel.work.bytes += len;
        Ok(())
    }

    /// The parts of the file, of a page at most, for which it has other bytes.
    fn changed_pages(&self, call: &mut HostCall) -> Result<Vec<Range<u64>>> {
        let own = call.memory.bytes(self.pages.start, self.filled)?;
        let files = call.os.load_mapped(self.file, self.offset, own.len())?;
        let pages = own
            .chunks(PAGE as usize)
            .zip(files.chunks(PAGE as usize))
            .zip((self.offset..).step_by(PAGE as usize));
        let changed = pages
            .filter(|((own, files), _)| own != files)
            .map(|((own, _), at)| at..at + own.len() as u64)
            .collect();
        call.os.kernel.work.bytes += self.filled / COMPARING_SPEED;
        Ok(changed)
    }
}

impl Mappings {
    /// Brings the stores to the selected mappings into their files, and into other mappings of the same bytes.
    fn write_back(&mut self, call: &mut HostCall, is_selected: impl Fn(&Mapping) -> bool) -> Result<()> {
        for (index, mapping) in self.0.iter().enumerate() {
            if mapping.was_writable && (mapping.is_aliased || is_selected(mapping)) {
                mapping
                    .changed_pages(call)?
                    .into_iter()
                    .try_for_each(|page| self.store(call, index, page))?;
            }
        }
        // Each was up to date before, and has got these stores.
        self.0.iter_mut().for_each(|mapping| mapping.version = call.os.mapped_version(mapping.file));
        Ok(())
    }

    fn store(&self, call: &mut HostCall, index: usize, page: Range<u64>) -> Result<()> {
        let (mapping, len) = (&self.0[index], page.end - page.start);
        let new = call.memory.bytes(mapping.address_of(page.start), len)?.to_vec();
        let others =
            self.0.iter().enumerate().filter(|(at, other)| *at != index && other.file == mapping.file);
        for (_, alias) in others.filter(|(_, other)| other.window().contains(&page.start)) {
            // The guest may have looked there since the store, and seen the old bytes.
            call.os
                .kernel
                .refuse(Capability::Feature("two mappings of a file that see each other's stores at once"));
            let old = call.os.load_mapped(mapping.file, page.start, new.len())?;
            let places = call.memory.bytes_mut(alias.address_of(page.start), len)?;
            let stored = places.iter_mut().zip(&new).zip(&*old).filter(|((_, new), old)| new != old);
            stored.for_each(|((place, new), _)| *place = *new);
        }
        call.os.kernel.work.bytes += len;
        call.os.store_mapped(mapping.file, page.start, &new)
    }

    fn refresh(&mut self, call: &mut HostCall) -> Result<()> {
        for mapping in &mut self.0 {
            if mapping.version != call.os.mapped_version(mapping.file) {
                mapping.fill(call)?;
            }
        }
        Ok(())
    }

    fn unmap(&mut self, call: &mut HostCall, pages: &Range<u64>) -> Result<()> {
        let is_hit = |mapping: &Mapping| !overlap(&mapping.pages, pages).is_empty();
        let splits = |mapping: &Mapping| mapping.pages.start < pages.start && pages.end < mapping.pages.end;
        if self.0.len() >= MOST_MAPPINGS && self.0.iter().any(splits) {
            return Err(Errno::Nomem.into());
        }
        self.write_back(call, is_hit)?;
        for old in Vec::from_iter(self.0.extract_if(.., |mapping| is_hit(mapping))) {
            for rest in [old.pages.start..pages.start, pages.end..old.pages.end] {
                if !rest.is_empty() {
                    call.os.hold_mapped(old.file);
                    self.0.push(old.part(rest));
                }
            }
            call.os.release_mapped(old.file);
        }
        Ok(())
    }
}

/// Lends the mappings out of the run's state, so that `act` can have both.
fn with_mappings<T>(call: &mut HostCall, act: impl FnOnce(&mut HostCall, &mut Mappings) -> T) -> T {
    let mut mappings = std::mem::take(call.locals.entry::<Mappings>());
    let result = act(call, &mut mappings);
    *call.locals.entry() = mappings;
    result
}

/// Makes a call that reads or changes the bytes of files, so that it and the shared mappings see the same.
pub fn coherently(
    call: &mut HostCall,
    touched: Touched,
    act: impl FnOnce(&mut HostCall) -> Answer,
) -> Answer {
    if call.locals.get::<Mappings>().is_none_or(|mappings| mappings.0.is_empty()) {
        return act(call);
    }
    let files = match touched {
        Touched::Files(fds) => Some(Vec::from_iter(fds.iter().filter_map(|fd| call.os.mappable(*fd).ok()?))),
        Touched::Any => None,
    };
    with_mappings(call, |call, mappings| {
        mappings
            .write_back(call, |mapping| files.as_ref().is_none_or(|files| files.contains(&mapping.file)))?;
        let answer = act(call);
        mappings.refresh(call).and(answer)
    })
}

/// Whether the file of a descriptor has a shared mapping that is writable, or could be made so.
pub(super) fn may_store_to(call: &mut HostCall, fd: Fd) -> Result<bool> {
    let file = call.os.mappable(fd)?;
    Ok(call
        .locals
        .entry::<Mappings>()
        .0
        .iter()
        .any(|mapping| mapping.may_store && Some(mapping.file) == file))
}

pub fn serve(call: &mut HostCall, syscall: Syscall) -> Option<Answer> {
    let [address, len, c, d, e, f] = syscall.args;
    let pages = pages(address, len);
    Some(match syscall.known()? {
        Sysno::mmap => pages.and_then(|pages| map(call, pages, c, int(d), e, f)),
        Sysno::munmap => {
            pages.and_then(|pages| with_mappings(call, |call, all| all.unmap(call, &pages))).map(done)
        }
        Sysno::msync => pages.and_then(|pages| sync(call, pages, c)),
        Sysno::mprotect => pages.and_then(|pages| protect(call, pages, c)),
        _ => return None,
    })
}

fn pages(address: u64, len: u64) -> Result<Range<u64>> {
    if !address.is_multiple_of(PAGE) {
        return Err(Errno::Inval.into());
    }
    let end = len.checked_next_multiple_of(PAGE).and_then(|len| address.checked_add(len));
    Ok(address..end.ok_or(Errno::Nomem)?)
}

fn map(call: &mut HostCall, pages: Range<u64>, protection: u64, bits: u64, fd: u64, offset: u64) -> Answer {
    const MAP_PRIVATE: u64 = 2;
    const MAP_TYPE: u64 = 0xf;
    const MAP_FIXED: u64 = 0x10;
    const MAP_ANONYMOUS: u64 = 0x20;
    let (address, len) = (pages.start, pages.end - pages.start);
    if bits & (MAP_FIXED | MAP_ANONYMOUS) != MAP_FIXED || !offset.is_multiple_of(PAGE) {
        return Err(Errno::Inval.into());
    }
    let fd = usable(call, fd)?;
    if len == 0 || !(1..=3).contains(&(bits & MAP_TYPE)) {
        return Err(Errno::Inval.into());
    }
    call.memory.bytes(address, len).map_err(|_| Errno::Nomem)?;
    offset.checked_add(len).filter(|end| i64::try_from(*end).is_ok()).ok_or(Errno::Overflow)?;
    if !call.os.describe(fd)?.mode.contains(Mode::READ) {
        return Err(Errno::Acces.into());
    }
    let file = call.os.mappable(fd)?.ok_or(Errno::Nodev)?;
    let (is_shared, was_writable) = (bits & MAP_TYPE != MAP_PRIVATE, protection & PROT_WRITE != 0);
    let may_store = match call.os.check_may_store(fd, file) {
        Err(error) if is_shared && was_writable => return Err(error),
        checked => checked.is_ok(),
    };
    let mut new =
        Mapping { pages, file, offset, version: 0, filled: 0, may_store, was_writable, is_aliased: false };
    with_mappings(call, |call, mappings| {
        if is_shared && mappings.0.len() >= MOST_MAPPINGS {
            call.os.kernel.refuse(Capability::Feature("thousands of shared mappings"));
            return Err(Errno::Nomem.into());
        }
        mappings.unmap(call, &new.pages)?;
        mappings.write_back(call, |mapping| mapping.file == file)?;
        new.fill(call)?;
        if is_shared {
            // The processes would see each other's stores only when each makes a call on the file.
            if call.os.process.index != FIRST_PROCESS {
                call.os.kernel.refuse(Capability::Feature("memory that processes share"));
            }
            let window = new.window();
            for other in mappings
                .0
                .iter_mut()
                .filter(|it| it.file == file && !overlap(&it.window(), &window).is_empty())
            {
                (other.is_aliased, new.is_aliased) = (true, true);
            }
            call.os.hold_mapped(file);
            mappings.0.push(new);
        }
        Ok(address)
    })
}

fn sync(call: &mut HostCall, pages: Range<u64>, bits: u64) -> Answer {
    /// `MS_ASYNC` and `MS_SYNC`, which exclude each other.
    const WHEN: u64 = 0b101;
    const MS_INVALIDATE: u64 = 2;
    if flags(bits, WHEN | MS_INVALIDATE)? & WHEN == WHEN {
        return Err(Errno::Inval.into());
    }
    with_mappings(call, |call, all| all.write_back(call, |it| !overlap(&it.pages, &pages).is_empty()))
        .map(done)
}

fn protect(call: &mut HostCall, pages: Range<u64>, protection: u64) -> Answer {
    let mappings = call.locals.entry::<Mappings>().0.iter_mut();
    for mapping in
        mappings.filter(|it| protection & PROT_WRITE != 0 && !overlap(&it.pages, &pages).is_empty())
    {
        if !mapping.may_store {
            return Err(Errno::Acces.into());
        }
        mapping.was_writable = true;
    }
    Ok(0)
}
