//! Keeps one copy of each text for good, for the functions whose results the program never frees.

use crate::errno::Result;
use crate::heap;
use crate::lock::Lock;
use core::ptr::null_mut;
use core::slice;

/// Copies are cut from blocks of this size, so that a variable with another value seldom moves a later allocation. That
/// would make the `env` factor change what belongs to `layout`.
const BLOCK: usize = 16 << 10;
const BUCKETS: usize = 64;

/// Its bytes follow it, and then a zero.
struct Entry {
    next: *mut Entry,
    len: usize,
}

struct Table {
    buckets: [*mut Entry; BUCKETS],
    /// The unused end of the newest block.
    free: *mut u8,
    room: usize,
}

static TABLE: Lock<Table> = Lock::new(Table { buckets: [null_mut(); BUCKETS], free: null_mut(), room: 0 });

impl Table {
    fn make_room(&mut self, size: usize) -> Result<()> {
        if self.room < size {
            let room = size.max(BLOCK);
            (self.free, self.room) = (heap::allocate(room, align_of::<Entry>())?, room);
        }
        Ok(())
    }

    unsafe fn intern(&mut self, bytes: &[u8]) -> Result<*mut u8> {
        let hash =
            bytes.iter().fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add((*byte).into()));
        let mut entry = self.buckets[hash % BUCKETS];
        while !entry.is_null() && slice::from_raw_parts(entry.add(1).cast::<u8>(), (*entry).len) != bytes {
            entry = (*entry).next;
        }
        if entry.is_null() {
            let size = (size_of::<Entry>() + bytes.len() + 1).next_multiple_of(align_of::<Entry>());
            self.make_room(size)?;
            entry = self.free.cast();
            (self.free, self.room) = (self.free.add(size), self.room - size);
            entry.write(Entry { next: self.buckets[hash % BUCKETS], len: bytes.len() });
            crate::text::strings::write(entry.add(1).cast(), bytes);
            self.buckets[hash % BUCKETS] = entry;
        }
        Ok(entry.add(1).cast())
    }
}

/// The address of a copy of `bytes` with a zero after it. It is aligned for a pointer.
pub fn intern<T>(bytes: &[u8]) -> Result<*mut T> {
    TABLE.with(|table| unsafe { table.intern(bytes) }).map(<*mut u8>::cast)
}

/// Takes the first block, so that the heap is the same whether or not there turns out to be anything to keep.
pub fn prepare() -> Result<()> {
    TABLE.with(|table| table.make_room(1))
}
