//! The bits by which `poll` and epoll say what a descriptor is ready for.

use ndwasm_kernel::fd::readiness::Readiness;

/// `POLLERR` and `POLLHUP`, which need not be asked for.
const ALWAYS: u32 = 0x18;

/// The bit for data comes with `POLLRDNORM`, and that for room with `POLLWRNORM`.
const BITS: [(u32, Readiness); 6] = [
    (0x41, Readiness::READABLE),
    (0x2, Readiness::PRIORITY),
    (0x104, Readiness::WRITABLE),
    (0x8, Readiness::ERROR),
    (0x10, Readiness::HANGUP),
    (0x2000, Readiness::READ_HANGUP),
];

pub fn decode(asked: u32) -> Readiness {
    BITS.into_iter().filter(|(bits, _)| asked & bits != 0).map(|(_, readiness)| readiness).collect()
}

/// The bits of `readiness` that a caller who has `asked` for these is told.
pub fn encode(readiness: Readiness, asked: u32) -> u32 {
    BITS.into_iter().filter(|(_, it)| readiness.contains(*it)).map(|(bits, _)| bits & (asked | ALWAYS)).sum()
}
