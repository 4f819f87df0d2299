//! A growable array. `Vec` would use the program's global allocator, which may itself call the libc.

use crate::errno::Result;
use crate::heap;
use core::ops::{Deref, DerefMut};
use core::ptr::{NonNull, null_mut};
use core::slice;

/// An empty one is all zeros.
pub struct List<T: Copy> {
    items: *mut T,
    len: usize,
    capacity: usize,
}

impl<T: Copy> List<T> {
    pub const fn new() -> List<T> {
        List { items: null_mut(), len: 0, capacity: 0 }
    }

    pub fn extend(&mut self, more: &[T]) -> Result<()> {
        self.reserve(more.len())?;
        unsafe { self.start().add(self.len).copy_from_nonoverlapping(more.as_ptr(), more.len()) };
        self.len += more.len();
        Ok(())
    }

    pub fn push(&mut self, item: T) -> Result<()> {
        self.extend(&[item])
    }

    /// Adds copies of `item` until there are at least `len` items.
    pub fn pad(&mut self, len: usize, item: T) -> Result<()> {
        self.reserve(len.saturating_sub(self.len))?;
        (self.len..len).try_for_each(|_| self.push(item))
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.len -= 1;
        Some(last)
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len {
            if keeps(self[index]) {
                self[kept] = self[index];
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Makes room for `more` items, so that adding them cannot fail.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = self.len.saturating_add(more);
        if needed > self.capacity {
            let capacity = needed.max(2 * self.capacity).max(4);
            self.items =
                unsafe { heap::resize(self.items.cast(), capacity.saturating_mul(size_of::<T>())) }?.cast();
            self.capacity = capacity;
        }
        Ok(())
    }

    fn start(&self) -> *mut T {
        NonNull::new(self.items).unwrap_or(NonNull::dangling()).as_ptr()
    }
}

impl<T: Copy> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T: Copy> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        unsafe { slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

impl<T: Copy> Drop for List<T> {
    fn drop(&mut self) {
        unsafe { heap::release(self.items.cast()) };
    }
}
