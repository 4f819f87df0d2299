//! What worlds are drawn from.

use crate::{Profile, Scope};

/// All that a world may be drawn from, besides the seed.
#[derive(Clone, Copy)]
pub struct SamplerInput<'a> {
    pub scope: &'a Scope,
    /// What the test asked in its baseline run.
    pub profile: &'a Profile,
}
