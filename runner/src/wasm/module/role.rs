//! What a function is to `audit`.

use ndwasm_model::Factor;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// What it calls does not count: it reports a failure, or is libtest.
    Cut,
    /// A source of nondeterminism. What it calls on the way to its answer does not count either.
    Source(FactorSource),
    /// It spawns a thread. That is a source, but it runs the user's code too.
    Spawn,
    /// A source that the SDK has wrapped. What it reaches comes out with a qualifier.
    Guard,
    /// It walks a hash table, and its result does not show the order.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FactorSource {
    pub factors: &'static [Factor],
    /// Whether the caller gets a value that may differ. A sleep, or opening a file, only touches its factor.
    pub leaks: bool,
    /// Whether it is a walk over a hash table.
    pub is_walk: bool,
}

impl Role {
    pub const fn leaking(factors: &'static [Factor]) -> Role {
        Role::Source(FactorSource { factors, leaks: true, is_walk: false })
    }

    pub const fn touching(factors: &'static [Factor]) -> Role {
        Role::Source(FactorSource { factors, leaks: false, is_walk: false })
    }
}
