//! The limit that the expensive passes share.

/// Passes whose cost grows with the square of the length skip sequences and lists that are much longer
/// than this. It has about two thousand pairs, and cheaper passes usually get a case down to it first.
pub const SHORT_SEQUENCE: usize = 64;
