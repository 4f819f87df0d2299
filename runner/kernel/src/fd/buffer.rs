//! Where the bytes of a read go, and where those of a write come from.

/// Where the bytes of a read go. An ABI adapter implements it over the guest's memory, so they are copied only once.
pub trait ReadBuffer {
    fn capacity(&self) -> usize;

    /// Puts `bytes` after the `filled` ones that it has. Together they are no more than its capacity.
    fn fill_after(&mut self, filled: usize, bytes: &[u8]);

    fn fill(&mut self, bytes: &[u8]) {
        self.fill_after(0, bytes);
    }
}

/// The bytes of one write, in the pieces in which the guest has them.
#[derive(Clone, Copy)]
pub struct WriteBuffer<'a>(pub &'a [&'a [u8]]);

impl<'a> WriteBuffer<'a> {
    pub fn size(self) -> usize {
        self.0.iter().map(|piece| piece.len()).sum()
    }

    /// The pieces that hold all but the first `len` bytes.
    pub fn after(self, mut len: usize) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().map(move |piece| {
            let (skipped, rest) = piece.split_at(len.min(piece.len()));
            len -= skipped.len();
            rest
        })
    }

    /// The pieces that hold the first `len` bytes.
    pub fn first(self, mut len: usize) -> impl Iterator<Item = &'a [u8]> {
        let cut = move |piece: &&'a [u8]| {
            let piece = &piece[..len.min(piece.len())];
            len -= piece.len();
            piece
        };
        self.0.iter().map(cut).filter(|piece| !piece.is_empty())
    }
}

/// Takes the bytes of a read that the kernel makes for itself, to copy them to another descriptor.
pub(crate) struct HostBuffer {
    capacity: usize,
    pub bytes: Vec<u8>,
}

impl HostBuffer {
    pub fn new(capacity: usize) -> HostBuffer {
        HostBuffer { capacity, bytes: Vec::new() }
    }
}

impl ReadBuffer for HostBuffer {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn fill_after(&mut self, filled: usize, bytes: &[u8]) {
        self.bytes.truncate(filled);
        self.bytes.extend_from_slice(bytes);
    }
}
