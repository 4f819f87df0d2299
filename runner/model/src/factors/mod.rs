//! One file a factor: its questions, its baseline, and its [`Rules`](crate::factor::Rules).

pub mod clock;
pub mod env;
pub mod fs;
pub mod hash;
pub mod layout;
pub mod order;
pub mod pid;
pub mod random;
pub mod schedule;

/// The worth of a factor that has more answers than any budget can try.
const ENDLESS: u64 = u64::MAX;

/// How many streams, from the first, are offered as simpler than a later one.
const SIMPLE_SEEDS: u32 = 6;

/// Seeds simpler than `seed`. Small ones make short tokens, and the same token for any `--seed`.
fn simpler_seeds(seed: u32) -> impl Iterator<Item = u32> {
    (1..=SIMPLE_SEEDS).take_while(move |simple| *simple < seed)
}

/// The first and last few of `items`, the last one first.
pub(super) fn ends<T>(items: &[T]) -> impl Iterator<Item = &T> {
    const EACH_END: usize = 8;
    let (front, back) = items.split_at(items.len().saturating_sub(EACH_END));
    back.iter().rev().chain(front.iter().take(EACH_END))
}
