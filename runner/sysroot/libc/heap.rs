//! The heap: dlmalloc under a lock, on the memory after the program's data.
//!
//! The libc takes memory for itself from here and not from `malloc`, whose every call is a choice of the `layout` factor.
//! The host switches no thread in this module, so its functions are never inlined.

use crate::errno::Result;
use crate::lock::Lock;
use crate::process::exit::abort;
use core::arch::wasm64::{memory_grow, memory_size};
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use dlmalloc::{Allocator, Dlmalloc};

/// Of every block, as on x86-64.
pub const ALIGNMENT: usize = 16;
/// The page that the program is told of.
pub const PAGE: usize = 4_096;
/// The unit in which WebAssembly's memory grows.
const WASM_PAGE: usize = 65_536;
/// The bit that dlmalloc sets in the word before a block while that is allocated.
const IN_USE: usize = 2;

unsafe extern "C" {
    /// The linker puts these round what is left of the last page of data.
    static __heap_base: u8;
    static __heap_end: u8;
}

/// Where dlmalloc gets memory. None can be given back.
struct Pages {
    has_used_leftover: Cell<bool>,
}

unsafe impl Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        // A small test then never grows its memory, which costs the host a system call of its own.
        let (start, end) = (&raw const __heap_base as usize, &raw const __heap_end as usize);
        if !self.has_used_leftover.replace(true) && size <= end - start {
            return (start as *mut u8, end - start, 0);
        }
        let pages = size.div_ceil(WASM_PAGE);
        match memory_grow::<0>(pages) {
            usize::MAX => (null_mut(), 0, 0),
            before => ((before * WASM_PAGE) as *mut u8, pages * WASM_PAGE, 0),
        }
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

/// A new `Dlmalloc` is not all zeros, so it is made on first use.
struct Heap {
    is_made: bool,
    allocator: MaybeUninit<Dlmalloc<Pages>>,
}

static HEAP: Lock<Heap> = Lock::new(Heap { is_made: false, allocator: MaybeUninit::zeroed() });

impl Heap {
    fn allocator(&mut self) -> &mut Dlmalloc<Pages> {
        if !self.is_made {
            let pages = Pages { has_used_leftover: Cell::new(false) };
            self.allocator.write(Dlmalloc::new_with_allocator(pages)).set_granularity(PAGE);
            self.is_made = true;
        }
        unsafe { self.allocator.assume_init_mut() }
    }
}

fn found(block: *mut u8) -> Result<*mut u8> {
    if block.is_null() { Err(libc::ENOMEM) } else { Ok(block) }
}

/// `alignment` is a power of two.
#[inline(never)]
pub fn allocate(size: usize, alignment: usize) -> Result<*mut u8> {
    found(HEAP.with(|heap| unsafe { heap.allocator().c_memalign(alignment.max(ALIGNMENT), size) }))
}

#[inline(never)]
pub fn allocate_zeroed(size: usize, alignment: usize) -> Result<*mut u8> {
    allocate(size, alignment).inspect(|block| unsafe { block.write_bytes(0, size) })
}

/// `block` may be null. On an error it stays as it is.
#[inline(never)]
pub unsafe fn resize(block: *mut u8, size: usize) -> Result<*mut u8> {
    found(giving_up(block, |allocator| allocator.c_realloc(block, size)))
}

/// `block` may be null.
#[inline(never)]
pub unsafe fn release(block: *mut u8) {
    if !block.is_null() {
        giving_up(block, |allocator| {
            allocator.c_free(block);
            // Any other address says that the block is gone.
            block.wrapping_add(1)
        });
    }
}

/// Runs `act`, which frees or resizes `block` and gives its new address, or null if it has failed. As glibc does, this
/// aborts if `block` is neither null nor in use.
#[inline(always)]
unsafe fn giving_up(block: *mut u8, act: impl FnOnce(&mut Dlmalloc<Pages>) -> *mut u8) -> *mut u8 {
    if block.is_null() {
        return HEAP.with(|heap| act(heap.allocator()));
    }
    let header = block.cast::<usize>().wrapping_sub(1);
    let is_in_heap = (&raw const __heap_base as usize..end()).contains(&header.addr());
    if !is_in_heap || !block.addr().is_multiple_of(ALIGNMENT) || header.read_volatile() & IN_USE == 0 {
        let said = b"free(): double free or invalid pointer\n";
        syscall!(libc::SYS_write, libc::STDERR_FILENO, said.as_ptr(), said.len());
        abort();
    }
    HEAP.with(|heap| {
        let before = header.read_volatile();
        let moved_to = act(heap.allocator());
        // A block that has been joined to a free one before it keeps its old header.
        if !moved_to.is_null() && moved_to != block && header.read_volatile() == before {
            header.write_volatile(before & !IN_USE);
        }
        moved_to
    })
}

/// The first address past the memory.
pub fn end() -> usize {
    memory_size::<0>() * WASM_PAGE
}
