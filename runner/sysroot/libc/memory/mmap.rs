//! `mmap` and its family. The pages come from the heap, and the host is told only of those that have a file behind them.
//!
//! WebAssembly's memory has no protection, so an access that Linux would answer with `SIGSEGV` goes through.

use super::mappings::{Mappings, Page};
use crate::errno::{self, Result, decode};
use crate::heap::PAGE;
use crate::lock::Lock;
use crate::protocol::Lack;
use crate::syscall::refuse;
use core::ops::Range;
use libc::{
    EEXIST, EFAULT, EINVAL, ENOMEM, ENOSYS, MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_FIXED_NOREPLACE,
    MAP_PRIVATE, MAP_SHARED, MREMAP_MAYMOVE, c_int, c_void, off_t, size_t,
};

static MAPPINGS: Lock<Mappings> = Lock::new(Mappings::new());

fn whole_pages(len: usize) -> Result<usize> {
    len.checked_next_multiple_of(PAGE).ok_or(ENOMEM)
}

fn pages(address: *const c_void, len: usize) -> Result<Range<usize>> {
    let start = address as usize;
    if !start.is_multiple_of(PAGE) {
        return Err(EINVAL);
    }
    Ok(start..start.checked_add(whole_pages(len)?).ok_or(ENOMEM)?)
}

fn address_or_failed(result: Result<usize>) -> *mut c_void {
    result.inspect_err(|error| errno::set(*error)).map_or(MAP_FAILED, |address| address as *mut c_void)
}

unsafe fn clear(address: usize, len: usize) -> Result<()> {
    (address as *mut u8).write_bytes(0, len);
    Ok(())
}

/// Makes a system call for each part of `range` that has a file behind it.
unsafe fn tell_host(mappings: &mut Mappings, range: &Range<usize>, number: i64, flags: c_int) -> Result<()> {
    mappings.runs(range, Page::File, |address, len| decode(syscall!(number, address, len, flags)).map(drop))
}

unsafe fn unmap(mappings: &mut Mappings, range: &Range<usize>) -> Result<()> {
    tell_host(mappings, range, libc::SYS_munmap, 0)?;
    mappings.release(range);
    Ok(())
}

/// Empties pages for a mapping at a fixed address. Only those that an earlier mapping has reserved can be had.
unsafe fn take_over(mappings: &mut Mappings, range: Range<usize>, flags: c_int) -> Result<Range<usize>> {
    if flags & MAP_FIXED_NOREPLACE != 0 && mappings.count(&range, |page| page != Page::Unmapped) > 0 {
        return Err(EEXIST);
    }
    if mappings.count(&range, |_| true) < range.len() {
        refuse(Lack::FixedMapping);
        return Err(ENOSYS);
    }
    tell_host(mappings, &range, libc::SYS_munmap, 0)?;
    clear(range.start, range.len())?;
    Ok(range)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mmap(
    address: *mut c_void,
    len: size_t,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: off_t,
) -> *mut c_void {
    address_or_failed(MAPPINGS.with(|mappings| {
        if len == 0 || flags & (MAP_SHARED | MAP_PRIVATE) == 0 || !(offset as usize).is_multiple_of(PAGE) {
            return Err(EINVAL);
        }
        let range = match flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) {
            0 => mappings.reserve(whole_pages(len)?)?,
            _ => take_over(mappings, pages(address, len)?, flags)?,
        };
        let kind = if flags & MAP_ANONYMOUS == 0 {
            let flags = flags & !MAP_FIXED_NOREPLACE | MAP_FIXED;
            decode(syscall!(libc::SYS_mmap, range.start, len, protection, flags, fd, offset))
                .inspect_err(|_| mappings.release(&range))?;
            Page::File
        } else if flags & MAP_SHARED == 0 {
            Page::Private
        } else {
            Page::Shared
        };
        mappings.mark(&range, kind);
        Ok(range.start)
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn munmap(address: *mut c_void, len: size_t) -> c_int {
    let range = pages(address, len).ok().filter(|range| !range.is_empty()).ok_or(EINVAL);
    errno::status(range.and_then(|range| MAPPINGS.with(|mappings| unmap(mappings, &range))))
}

/// Its variadic argument is the address for `MREMAP_FIXED`, which is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mremap(
    address: *mut c_void,
    old_len: size_t,
    new_len: size_t,
    flags: c_int,
    _: *const c_void,
) -> *mut c_void {
    address_or_failed(MAPPINGS.with(|mappings| {
        let (old, new_len) = (pages(address, old_len)?, whole_pages(new_len)?);
        if new_len == 0 || old.is_empty() {
            return Err(EINVAL);
        }
        if mappings.count(&old, |page| page != Page::Unmapped) < old.len() {
            return Err(EFAULT);
        }
        if flags & !MREMAP_MAYMOVE == 0 && new_len <= old.len() {
            return unmap(mappings, &(old.start + new_len..old.end)).map(|()| old.start);
        }
        let is_whole = |kind: &Page| mappings.count(&old, |page| page == *kind) == old.len();
        let kind = [Page::Private, Page::Shared].into_iter().find(is_whole);
        let (Some(kind), MREMAP_MAYMOVE) = (kind, flags) else {
            refuse(Lack::Remapping);
            return Err(if flags == 0 { ENOMEM } else { ENOSYS });
        };
        let new = mappings.reserve(new_len)?;
        mappings.mark(&new, kind);
        (new.start as *mut u8).copy_from_nonoverlapping(old.start as *const u8, old.len());
        mappings.release(&old);
        Ok(new.start)
    }))
}

/// Acts on pages that must all be mapped. The stack, the statics and the rest of the heap always are.
fn with_mapped(
    address: *const c_void,
    len: usize,
    act: impl FnOnce(&mut Mappings, &Range<usize>) -> Result<()>,
) -> c_int {
    errno::status(MAPPINGS.with(|mappings| {
        let range = pages(address, len)?;
        let is_outside = range.start < PAGE || range.end > crate::heap::end();
        if !range.is_empty() && (is_outside || mappings.count(&range, |page| page == Page::Unmapped) > 0) {
            return Err(ENOMEM);
        }
        act(mappings, &range)
    }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn mprotect(address: *mut c_void, len: size_t, protection: c_int) -> c_int {
    with_mapped(address, len, |mappings, range| tell_host(mappings, range, libc::SYS_mprotect, protection))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn msync(address: *mut c_void, len: size_t, flags: c_int) -> c_int {
    with_mapped(address, len, |mappings, range| tell_host(mappings, range, libc::SYS_msync, flags))
}

/// Only the advice that discards pages has an effect that a program can see.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn madvise(address: *mut c_void, len: size_t, advice: c_int) -> c_int {
    /// `MADV_COLLAPSE`, the last one that an ordinary user may give.
    const LAST_ADVICE: c_int = 25;
    with_mapped(address, len, |mappings, range| match advice {
        libc::MADV_DONTNEED => mappings.runs(range, Page::Private, |address, len| clear(address, len)),
        libc::MADV_REMOVE => mappings.runs(range, Page::Shared, |address, len| clear(address, len)),
        0..=LAST_ADVICE => Ok(()),
        _ => Err(EINVAL),
    })
}

/// Unlike `madvise`, it never discards anything.
#[unsafe(no_mangle)]
unsafe extern "C" fn posix_madvise(address: *mut c_void, _len: size_t, advice: c_int) -> c_int {
    let is_known = (libc::POSIX_MADV_NORMAL..=libc::POSIX_MADV_DONTNEED).contains(&advice);
    if is_known && (address as usize).is_multiple_of(PAGE) { 0 } else { EINVAL }
}

/// The machine has no swap, so whatever is mapped stays in memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn mlock(address: *const c_void, len: size_t) -> c_int {
    let offset = address as usize % PAGE;
    with_mapped(address.wrapping_byte_sub(offset), len.saturating_add(offset), |_, _| Ok(()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munlock(address: *const c_void, len: size_t) -> c_int {
    mlock(address, len)
}
