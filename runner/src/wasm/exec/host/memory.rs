//! The guest's memory, as host code sees it. Addresses have 64 bits whatever the guest's pointers have, and every access
//! is checked.

use std::ops::Range;

/// The guest has passed an address that is not in its memory.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{len} bytes at {address:#x} are outside its memory")]
pub struct BadPointer {
    address: u64,
    len: u64,
}

type Result<T> = std::result::Result<T, BadPointer>;

pub struct GuestMemory<'a>(&'a mut [u8]);

impl<'a> GuestMemory<'a> {
    pub fn new(bytes: &'a mut [u8]) -> GuestMemory<'a> {
        GuestMemory(bytes)
    }

    /// All of it, for generated bindings that check their own accesses.
    pub fn whole(&mut self) -> &mut [u8] {
        self.0
    }

    fn range(&self, address: u64, len: u64) -> Result<Range<usize>> {
        let end = address.checked_add(len).filter(|end| *end <= self.0.len() as u64);
        Ok(address as usize..end.ok_or(BadPointer { address, len })? as usize)
    }

    pub fn bytes(&self, address: impl Into<u64>, len: impl Into<u64>) -> Result<&[u8]> {
        Ok(&self.0[self.range(address.into(), len.into())?])
    }

    pub fn bytes_mut(&mut self, address: impl Into<u64>, len: impl Into<u64>) -> Result<&mut [u8]> {
        let range = self.range(address.into(), len.into())?;
        Ok(&mut self.0[range])
    }

    pub fn write(&mut self, address: impl Into<u64>, bytes: &[u8]) -> Result<()> {
        self.bytes_mut(address, bytes.len() as u64).map(|place| place.copy_from_slice(bytes))
    }

    pub fn array<const N: usize>(&self, address: impl Into<u64>) -> Result<[u8; N]> {
        let bytes = self.bytes(address, N as u64)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    /// The `index`th 32-bit word from `address`.
    pub fn word(&self, address: impl Into<u64>, index: u32) -> Result<u32> {
        self.array(address.into().saturating_add(4 * u64::from(index))).map(u32::from_le_bytes)
    }

    pub fn write_words(&mut self, address: impl Into<u64>, words: &[u32]) -> Result<()> {
        self.write(address, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    /// The C string at `address` without its zero, cut to `longest` bytes.
    pub fn c_string(&self, address: impl Into<u64>, longest: usize) -> Result<&[u8]> {
        let address = address.into();
        let rest = &self.0[self.range(address, 0)?.start..];
        let len = rest.iter().take(longest).position(|byte| *byte == 0).unwrap_or(longest);
        self.bytes(address, len as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_past_the_end_is_reached_however_the_sum_wraps() {
        let mut bytes = *b"ab\0cd";
        let memory = GuestMemory::new(&mut bytes);
        assert_eq!(memory.bytes(3_u64, 2_u64).unwrap(), b"cd");
        for (address, len) in [(3, 3), (1 << 32, 1), (u64::MAX, 2), (1, u64::MAX)] {
            assert!(memory.bytes(address, len).is_err(), "{address} {len}");
        }
        assert_eq!([9, 1].map(|longest| memory.c_string(0_u64, longest).unwrap()), [&b"ab"[..], b"a"]);
        assert!(memory.c_string(3_u64, 9).is_err());
    }
}
