//! Counter-based streams of bytes and numbers, the same in every release and on every machine.

use crate::Factor;

/// The key from which all streams of one test are derived.
#[derive(Clone, Copy, Debug)]
pub struct StreamKey([u8; 32]);

/// What a stream is for, so that no two uses share one.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// The bytes that a guest is given.
    Answer,
    /// Drawing a world.
    Draw,
}

impl StreamKey {
    pub fn of_test(name: &str) -> StreamKey {
        StreamKey(blake3::derive_key("ndwasm streams 1", name.as_bytes()))
    }

    pub fn of_entropy(entropy: &[u8]) -> StreamKey {
        StreamKey(blake3::derive_key("ndwasm entropy 1", entropy))
    }

    /// Fills `bytes` from the start of the stream that the other arguments select. The result does not
    /// depend on what was read from any stream before.
    pub fn fill(&self, purpose: Purpose, factor: Factor, at: [u64; 2], bytes: &mut [u8]) {
        let mut address = [0; 18];
        address[..2].copy_from_slice(&[purpose as u8, factor as u8]);
        address[2..].copy_from_slice(at.map(u64::to_le_bytes).as_flattened());
        // BLAKE3's plain hash equals the start of its extended output, and is cheaper to compute.
        if bytes.len() <= blake3::OUT_LEN {
            bytes.copy_from_slice(&blake3::keyed_hash(&self.0, &address).as_bytes()[..bytes.len()]);
        } else {
            blake3::Hasher::new_keyed(&self.0).update(&address).finalize_xof().fill(bytes);
        }
    }
}

/// Scrambles a number one to one (the SplitMix64 finaliser). For paths too hot for BLAKE3.
pub fn scramble(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// The random numbers from which one factor draws its deviations for one world (SplitMix64).
pub struct Rng(u64);

impl Rng {
    pub fn new(key: &StreamKey, factor: Factor, seed: u64, world: u64) -> Rng {
        let mut state = [0; 8];
        key.fill(Purpose::Draw, factor, [seed, world], &mut state);
        Rng(u64::from_le_bytes(state))
    }

    fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        scramble(self.0)
    }

    /// A number below `bound`, or zero if that is zero.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next_u64()) * u128::from(bound)) >> 64) as u64
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    /// A stream's seed. Never zero, which is the baseline's.
    pub fn seed(&mut self) -> u32 {
        1 + self.below(u64::from(u32::MAX)) as u32
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }
}
