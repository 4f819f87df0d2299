//! Makes a case smaller for as long as it shows a bug. It knows nothing of worlds or wasm.
//!
//! A case is a sequence of bounded integers with marked spans. A shorter sequence is smaller, and of
//! two with one length the one that is first lower. A [`Reducer`] starts from bytes, from a list, or
//! from whatever a generator makes of a [`Source`]:
//!
//! ```
//! use ndwasm::reduce::{Reducer, Source};
//!
//! let has_pair = |text: &Vec<u8>| text.windows(2).any(|pair| pair == b"==");
//! let reduced = Reducer::bytes(b"if (a == b) {\n    go();\n}\n").run(&mut { has_pair });
//! assert_eq!(reduced.value, b"==");
//!
//! let numbers = |source: &mut Source| source.list("number", |source| source.draw(1000));
//! let reducer = Reducer::generated(vec![1, 700, 1, 20, 1, 640, 0], numbers).unwrap();
//! let reduced = reducer.run(&mut |list: &Vec<u64>| list.iter().sum::<u64>() > 1200);
//! assert_eq!(reduced.value, [201, 1000]);
//! ```
//!
//! Where the bug shows only by chance, [`Reducer::run_likely`] keeps that chance at a target:
//!
//! ```
//! use ndwasm::reduce::{Probability, Reducer, by_chance};
//! use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
//!
//! // Each step goes wrong once in four times. Three steps do in 58% of trials, and four in 68%.
//! let rng = BuildHasherDefault::<DefaultHasher>::default();
//! let mut goes_wrong =
//!     by_chance(|steps: &Vec<u32>, seed| steps.iter().any(|step| rng.hash_one((seed, step)) % 4 == 0));
//! let steps = Vec::from_iter(0..100);
//! let likely = Reducer::items(&steps).run_likely(Probability::at_least(0.6).unwrap(), &mut goes_wrong);
//! assert!(likely.is_met);
//! assert_eq!(likely.reduced.value.len(), 4);
//! ```

mod alphabet;
mod chance;
mod evaluator;
mod passes;
mod predicate;
mod reducer;
mod schedule;
mod search;
mod sequence;
mod source;
#[cfg(test)]
mod tests;

pub use chance::likely::{Likely, Sampled, by_chance};
pub use chance::probability::Probability;
pub use chance::share::Share;
pub use predicate::Predicate;
pub use reducer::{Reduced, Reducer};
pub(crate) use search::bisect;
pub use source::Source;
