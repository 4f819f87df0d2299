//! The programs that a guest can start, and the files that stand for them.
//!
//! A program's code is the executor's. Its file holds only a few bytes that name it, so a copy of the file, or a link
//! to it, starts the same program.

/// Tests look at a binary's first bytes to see that it is one.
const HEADER: &str = "\x7fELF of ndwasm's program ";

/// A program's place in [`Config::programs`](crate::Config).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProgramId(pub u32);

impl ProgramId {
    /// The guest itself.
    pub const OWN: ProgramId = ProgramId(0);

    /// All that its file holds.
    pub(crate) fn file(self) -> Vec<u8> {
        format!("{HEADER}{}\n", self.0).into_bytes()
    }

    pub(crate) fn of_file(bytes: &[u8]) -> Option<ProgramId> {
        str::from_utf8(bytes).ok()?.strip_prefix(HEADER)?.strip_suffix('\n')?.parse().ok().map(ProgramId)
    }
}
