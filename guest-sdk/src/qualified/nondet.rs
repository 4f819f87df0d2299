//! A value that may differ between runs.

use super::Assumed;
use std::ops::{Add, Div, Mul, Not, Rem, Sub};

/// A value that may differ between runs. It can be computed with, and that gives a `NonDet` again.
/// It cannot be printed, observed, compared, branched on or used as an index.
///
/// Closures that see the value are `Fn` and `Sync`, and the value is `Send`. So they change nothing
/// that they capture, and no `Cell` that is shared.
///
/// ```
/// use ndwasm_guest::{sources, NonDet};
///
/// let roll: NonDet<u64> = sources::random() % 6 + 1;
/// let is_six: NonDet<bool> = roll.map(|roll| roll == 6);
/// let prize: NonDet<&str> = is_six.select("a pony", "nothing");
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct NonDet<T>(pub(super) T);

impl<T> NonDet<T> {
    /// Wraps a plain value. It must be `Clone`, which rules out a `&mut` to deterministic state.
    pub fn new(value: T) -> Self
    where
        T: Clone,
    {
        NonDet(value)
    }

    /// The result of any source, such as another crate's generator. The audit allows what it reaches.
    #[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]
    pub fn from_source(source: impl Fn() -> T + Sync) -> Self {
        NonDet(source())
    }

    /// Computes with the value.
    pub fn map<U>(self, change: impl Fn(T) -> U + Sync) -> NonDet<U>
    where
        T: Send,
    {
        NonDet(change(self.0))
    }

    /// Computes with the value, by a function whose result is a `NonDet` itself.
    pub fn and_then<U>(self, change: impl Fn(T) -> NonDet<U> + Sync) -> NonDet<U>
    where
        T: Send,
    {
        change(self.0)
    }

    /// Both values.
    pub fn zip<U>(self, other: NonDet<U>) -> NonDet<(T, U)> {
        NonDet((self.0, other.0))
    }

    /// Borrows the value.
    pub fn as_ref(&self) -> NonDet<&T> {
        NonDet(&self.0)
    }

    /// Changes the value, as by pushing to it. Nondeterministic state may be changed by anything.
    pub fn update<U: Send>(&mut self, with: NonDet<U>, change: impl Fn(&mut T, U) + Sync)
    where
        T: Send,
    {
        change(&mut self.0, with.0);
    }
}

impl NonDet<bool> {
    /// Chooses one of two values. Use it in place of an `if`, which cannot branch on a `NonDet`.
    pub fn select<T: Clone>(self, if_true: T, if_false: T) -> NonDet<T> {
        NonDet(if self.0 { if_true } else { if_false })
    }
}

impl<T> Assumed for NonDet<T> {
    type Plain = T;

    fn assumed(self, _: &'static str) -> T {
        self.0
    }
}

impl<T> FromIterator<NonDet<T>> for NonDet<Vec<T>> {
    fn from_iter<I: IntoIterator<Item = NonDet<T>>>(items: I) -> Self {
        NonDet(items.into_iter().map(|item| item.0).collect())
    }
}

impl<T: Not> Not for NonDet<T> {
    type Output = NonDet<T::Output>;

    fn not(self) -> Self::Output {
        NonDet(!self.0)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident)*) => {$(
        impl<T: $operator> $operator for NonDet<T> {
            type Output = NonDet<T::Output>;

            fn $method(self, other: Self) -> Self::Output {
                NonDet(self.0.$method(other.0))
            }
        }

        impl<T: $operator> $operator<T> for NonDet<T> {
            type Output = NonDet<T::Output>;

            fn $method(self, other: T) -> Self::Output {
                NonDet(self.0.$method(other))
            }
        }
    )*};
}

operators!(Add add Sub sub Mul mul Div div Rem rem);
