//! The guest's memory, as host code sees it. Addresses have 64 bits whatever the guest's pointers have, and every access
//! is checked.

use crate::wasm::module::features::Features;
use crate::wasm::module::width::PointerWidth;
use std::ops::Range;

/// The guest has passed an address that is not in its memory.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{len} bytes at {address:#x} are outside the memory that it may use")]
pub struct BadPointer {
    address: u64,
    len: u64,
}

type Result<T> = std::result::Result<T, BadPointer>;

pub struct GuestMemory<'a> {
    bytes: &'a mut [u8],
    /// No byte below this address may be used.
    lowest: u64,
    /// None of these may be written.
    constants: Range<u32>,
}

impl<'a> GuestMemory<'a> {
    pub fn new(bytes: &'a mut [u8]) -> GuestMemory<'a> {
        GuestMemory { bytes, lowest: 0, constants: 0..0 }
    }

    /// The memory as a guest with these features may use it.
    pub fn of(features: &Features, bytes: &'a mut [u8]) -> GuestMemory<'a> {
        GuestMemory { bytes, lowest: features.unmapped, constants: features.constants.clone() }
    }

    /// All of it, for generated bindings that check their own accesses.
    pub fn whole(&mut self) -> &mut [u8] {
        self.bytes
    }

    fn range(&self, address: u64, len: u64) -> Result<Range<usize>> {
        let end = address
            .checked_add(len)
            .filter(|end| *end <= self.bytes.len() as u64 && (address >= self.lowest || len == 0));
        Ok(address as usize..end.ok_or(BadPointer { address, len })? as usize)
    }

    pub fn bytes(&self, address: impl Into<u64>, len: impl Into<u64>) -> Result<&[u8]> {
        Ok(&self.bytes[self.range(address.into(), len.into())?])
    }

    pub fn bytes_mut(&mut self, address: impl Into<u64>, len: impl Into<u64>) -> Result<&mut [u8]> {
        let (address, len) = (address.into(), len.into());
        let range = self.range(address, len)?;
        if range.start.max(self.constants.start as usize) < range.end.min(self.constants.end as usize) {
            return Err(BadPointer { address, len });
        }
        Ok(&mut self.bytes[range])
    }

    pub fn write(&mut self, address: impl Into<u64>, bytes: &[u8]) -> Result<()> {
        self.bytes_mut(address, bytes.len() as u64).map(|place| place.copy_from_slice(bytes))
    }

    /// Writes `bytes` across `pieces`, each an address and a length, after the first `skipped` bytes of those. The caller
    /// has checked the pieces.
    pub fn scatter(&mut self, pieces: impl Iterator<Item = [u64; 2]>, mut skipped: u64, mut bytes: &[u8]) {
        for [address, len] in pieces {
            let start = skipped.min(len);
            let (now, rest) = bytes.split_at(bytes.len().min((len - start) as usize));
            _ = self.write(address.saturating_add(start), now);
            (skipped, bytes) = (skipped - start, rest);
        }
    }

    pub fn array<const N: usize>(&self, address: impl Into<u64>) -> Result<[u8; N]> {
        let bytes = self.bytes(address, N as u64)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    /// The `index`th 32-bit word from `address`.
    pub fn word(&self, address: impl Into<u64>, index: u32) -> Result<u32> {
        self.array(address.into().saturating_add(4 * u64::from(index))).map(u32::from_le_bytes)
    }

    /// The `index`th pointer or size from `address`.
    pub fn pointer(&self, width: PointerWidth, address: u64, index: u32) -> Result<u64> {
        match width {
            PointerWidth::Bits32 => self.word(address, index).map(u64::from),
            PointerWidth::Bits64 => {
                self.array(address.saturating_add(8 * u64::from(index))).map(u64::from_le_bytes)
            }
        }
    }

    pub fn write_words(&mut self, address: impl Into<u64>, words: &[u32]) -> Result<()> {
        self.write(address, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    /// The C string at `address` without its zero, cut to `longest` bytes.
    pub fn c_string(&self, address: impl Into<u64>, longest: usize) -> Result<&[u8]> {
        let address = address.into();
        let rest = &self.bytes[self.range(address, 1)?.start..];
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

    #[test]
    fn on_linux_constants_cannot_be_written_and_null_is_bad_unless_nothing_is_read() {
        let mut bytes = [0; 8_192];
        let features = Features { unmapped: 4_096, constants: 5_000..6_000, ..Features::default() };
        let mut memory = GuestMemory::of(&features, &mut bytes);
        assert_eq!(
            [4_998_u64, 4_999, 5_999, 6_000].map(|at| memory.write(at, b"ab").is_ok()),
            [true, false, false, true]
        );
        assert!(memory.bytes(0_u64, 0_u64).is_ok() && memory.bytes(4_096_u64, 1_u64).is_ok());
        assert!(memory.bytes(4_095_u64, 2_u64).is_err() && memory.c_string(0_u64, 9).is_err());
    }
}
