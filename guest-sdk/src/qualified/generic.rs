//! Code that is generic over the qualifier.
//!
//! ```
//! use ndwasm_guest::generic::{Det, Down, List, NonDeterministic, Qualifier};
//! use ndwasm_guest::{NonDet, OrderNonDet};
//!
//! fn double<Q: Qualifier>(number: Q::Of<u32>) -> Q::Of<u32> {
//!     Q::map(number, |number| 2 * number)
//! }
//! let _: u32 = double::<Det>(4);
//! let _: NonDet<u32> = double::<NonDeterministic>(NonDet::new(4));
//!
//! fn longest<L: List<Item = String>>(words: L) -> Down<L, Option<usize>> {
//!     L::Down::map(words.map_each(|word| word.len()).into_sorted(), |lengths| lengths.last().copied())
//! }
//! let _: Option<usize> = longest(OrderNonDet::new(vec!["one".to_owned()]));
//! let _: NonDet<Option<usize>> = longest(NonDet::new(vec!["one".to_owned()]));
//! ```

use super::{NonDet, OrderNonDet};
use std::convert::identity as plain;

/// The qualifier of a value that is no collection: [`Det`] or [`NonDeterministic`].
pub trait Qualifier {
    /// A `T` with this qualifier.
    type Of<T>;

    /// Gives a plain value this qualifier.
    fn lift<T: Clone>(value: T) -> Self::Of<T>;

    /// Computes with a value.
    fn map<T: Send, U>(value: Self::Of<T>, change: impl Fn(T) -> U + Sync) -> Self::Of<U>;

    /// Both values.
    fn zip<T, U>(one: Self::Of<T>, other: Self::Of<U>) -> Self::Of<(T, U)>;
}

/// The qualifier of plain values.
pub enum Det {}

/// The qualifier of [`NonDet`].
pub enum NonDeterministic {}

impl Qualifier for Det {
    type Of<T> = T;

    fn lift<T: Clone>(value: T) -> T {
        value
    }

    fn map<T: Send, U>(value: T, change: impl Fn(T) -> U + Sync) -> U {
        change(value)
    }

    fn zip<T, U>(one: T, other: U) -> (T, U) {
        (one, other)
    }
}

impl Qualifier for NonDeterministic {
    type Of<T> = NonDet<T>;

    fn lift<T: Clone>(value: T) -> NonDet<T> {
        NonDet(value)
    }

    fn map<T: Send, U>(value: NonDet<T>, change: impl Fn(T) -> U + Sync) -> NonDet<U> {
        value.map(change)
    }

    fn zip<T, U>(one: NonDet<T>, other: NonDet<U>) -> NonDet<(T, U)> {
        one.zip(other)
    }
}

/// A `T` that depends on the order of the list `L`.
pub type Up<L, T> = <<L as List>::Up as Qualifier>::Of<T>;

/// A `T` that depends only on the elements of the list `L`.
pub type Down<L, T> = <<L as List>::Down as Qualifier>::Of<T>;

/// `Vec<T>`, `OrderNonDet<Vec<T>>` or `NonDet<Vec<T>>`.
pub trait List {
    /// The type of an element.
    type Item;
    /// The qualifier of what depends on the order.
    type Up: Qualifier;
    /// The qualifier of what does not.
    type Down: Qualifier;
    /// A list of `U` with the same qualifier.
    type With<U>: List<Item = U, Up = Self::Up, Down = Self::Down>;

    /// How many elements it has.
    fn size(&self) -> Down<Self, usize>;

    /// The element at an index.
    fn at(&self, index: usize) -> Up<Self, Option<&Self::Item>>;

    /// Changes each element on its own.
    fn map_each<U>(self, change: impl Fn(Self::Item) -> U + Sync) -> Self::With<U>;

    /// Keeps some elements.
    fn filter_each(self, keep: impl Fn(&Self::Item) -> bool + Sync) -> Self;

    /// Sorts by the elements' own order.
    fn into_sorted(self) -> Down<Self, Vec<Self::Item>>
    where
        Self::Item: Ord;
}

/// Each list is its `Vec` in a wrapper, and what it gives is wrapped by `$up` or `$down`.
macro_rules! list {
    ($list:ty, $with:ty, $wrap:expr, $(.$field:tt)?, $upper:ty: $up:expr, $lower:ty: $down:expr) => {
        impl<T> List for $list {
            type Item = T;
            type Up = $upper;
            type Down = $lower;
            type With<U> = $with;

            fn size(&self) -> Down<Self, usize> {
                $down(self$(.$field)?.len())
            }

            fn at(&self, index: usize) -> Up<Self, Option<&T>> {
                $up(self$(.$field)?.get(index))
            }

            fn map_each<U>(self, change: impl Fn(T) -> U + Sync) -> $with {
                $wrap(self$(.$field)?.into_iter().map(change).collect())
            }

            fn filter_each(mut self, keep: impl Fn(&T) -> bool + Sync) -> Self {
                self$(.$field)?.retain(keep);
                self
            }

            fn into_sorted(mut self) -> Down<Self, Vec<T>>
            where
                T: Ord,
            {
                self$(.$field)?.sort_unstable();
                $down(self$(.$field)?)
            }
        }
    };
}

list!(Vec<T>, Vec<U>, plain, , Det: plain, Det: plain);
list!(OrderNonDet<Vec<T>>, OrderNonDet<Vec<U>>, OrderNonDet, .0, NonDeterministic: NonDet, Det: plain);
list!(NonDet<Vec<T>>, NonDet<Vec<U>>, NonDet, .0, NonDeterministic: NonDet, NonDeterministic: NonDet);
