//! A collection whose order may differ between runs.

use super::{Assumed, NonDet};
use serde::{Serialize, Serializer};
use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::hash::Hash;

/// A `Vec`, `HashSet` or `HashMap` that has the same elements in every run, in any order.
///
/// What does not depend on the order is deterministic, and each single element is a [`NonDet`]. It
/// prints and serialises in sorted order.
///
/// ```
/// use ndwasm_guest::sources;
///
/// let mut counts = sources::hash_map();
/// for word in ["b", "a", "b"] {
///     *counts.get_or_default(word) += 1;
/// }
/// assert_eq!((counts.len(), counts.get("b")), (2, Some(&2)));
/// assert_eq!(counts.map(|(word, count)| word.repeat(count)).sorted(), ["a", "bb"]);
/// ```
#[derive(Clone)]
#[repr(transparent)]
pub struct OrderNonDet<C>(pub(super) C);

/// `Vec`, `HashSet` and `HashMap`.
pub trait Collection: IntoIterator + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

impl<T> sealed::Sealed for Vec<T> {}
impl<T> sealed::Sealed for HashSet<T> {}
impl<K, V> sealed::Sealed for HashMap<K, V> {}
impl<C: IntoIterator + sealed::Sealed> Collection for C {}

type Borrowed<'a, C> = <&'a C as IntoIterator>::Item;

impl<C: Collection> OrderNonDet<C> {
    /// Wraps a collection, and so hides its order.
    pub fn new(collection: C) -> Self {
        OrderNonDet(collection)
    }

    /// Treats its elements as nondeterministic too, and not only their order.
    pub fn into_nondet(self) -> NonDet<C>
    where
        C: Clone,
    {
        NonDet(self.0)
    }

    /// Borrows each element.
    pub fn each<'a>(&'a self) -> OrderNonDet<Vec<Borrowed<'a, C>>>
    where
        &'a C: IntoIterator,
    {
        OrderNonDet((&self.0).into_iter().collect())
    }

    /// Iterates over the elements. Each is a [`NonDet`], since any of them may come at any position.
    pub fn iter<'a>(&'a self) -> impl Iterator<Item = NonDet<Borrowed<'a, C>>>
    where
        &'a C: IntoIterator,
    {
        (&self.0).into_iter().map(NonDet)
    }

    /// Changes each element on its own.
    pub fn map<U>(self, change: impl Fn(C::Item) -> U + Sync) -> OrderNonDet<Vec<U>> {
        OrderNonDet(self.0.into_iter().map(change).collect())
    }

    /// Keeps some elements.
    pub fn filter(self, keep: impl Fn(&C::Item) -> bool + Sync) -> OrderNonDet<Vec<C::Item>> {
        OrderNonDet(self.0.into_iter().filter(keep).collect())
    }

    /// Sorts by the elements' own order. There is no `sorted_by_key`, since ties would show the hidden order.
    pub fn sorted(self) -> Vec<C::Item>
    where
        C::Item: Ord,
    {
        let mut items = Vec::from_iter(self.0);
        items.sort_unstable();
        items
    }

    /// The elements in an ordered set.
    pub fn into_ordered_set(self) -> BTreeSet<C::Item>
    where
        C::Item: Ord,
    {
        self.0.into_iter().collect()
    }
}

macro_rules! sized {
    ($([$($parameter:ident),*] $collection:ty,)*) => {$(
        impl<$($parameter),*> OrderNonDet<$collection> {
            /// How many elements it has.
            pub fn len(&self) -> usize {
                self.0.len()
            }

            /// Whether it has none.
            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }
        }
    )*};
}

sized! { [T] Vec<T>, [T] HashSet<T>, [K, V] HashMap<K, V>, }

impl<T> OrderNonDet<Vec<T>> {
    /// Whether there is an element at an index is deterministic, and which one is not.
    pub fn get(&self, index: usize) -> Option<NonDet<&T>> {
        self.0.get(index).map(NonDet)
    }

    /// Adds an element. None can be removed by its index.
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Whether it has this element.
    pub fn contains(&self, item: &T) -> bool
    where
        T: PartialEq,
    {
        self.0.contains(item)
    }
}

impl<T: Eq + Hash> OrderNonDet<HashSet<T>> {
    /// Whether it has this element.
    pub fn contains<Q: Eq + Hash + ?Sized>(&self, item: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.0.contains(item)
    }

    /// Adds an element, and returns whether it is new.
    pub fn insert(&mut self, item: T) -> bool {
        self.0.insert(item)
    }

    /// Removes an element, and returns whether it was there.
    pub fn remove<Q: Eq + Hash + ?Sized>(&mut self, item: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.0.remove(item)
    }
}

impl<K: Eq + Hash, V> OrderNonDet<HashMap<K, V>> {
    /// The value of a key.
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.0.get(key)
    }

    /// The value of a key, to change.
    pub fn get_mut<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        self.0.get_mut(key)
    }

    /// The same, with the default value put in if the key has none.
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.0.entry(key).or_default()
    }

    /// Whether it has this key.
    pub fn contains_key<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.0.contains_key(key)
    }

    /// Returns the value that the key had before, if any.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.0.insert(key, value)
    }

    /// Returns the value that the key had before, if any.
    pub fn remove<Q: Eq + Hash + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.remove(key)
    }

    /// Sorts by key. Each value keeps its own qualifier.
    pub fn into_ordered_map(self) -> BTreeMap<K, V>
    where
        K: Ord,
    {
        self.0.into_iter().collect()
    }
}

impl<C> Assumed for OrderNonDet<C> {
    type Plain = C;

    fn assumed(self, _: &'static str) -> C {
        self.0
    }
}

/// Elements must be `Clone`, which rules out a `&mut` through which deterministic state could be changed.
impl<C: Collection<Item: Clone>> IntoIterator for OrderNonDet<C> {
    type Item = NonDet<C::Item>;
    type IntoIter = std::iter::Map<C::IntoIter, fn(C::Item) -> NonDet<C::Item>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter().map(NonDet)
    }
}

impl<T> Default for OrderNonDet<Vec<T>> {
    fn default() -> Self {
        OrderNonDet(Vec::new())
    }
}

impl<C: Collection + Extend<C::Item>> FromIterator<C::Item> for OrderNonDet<C>
where
    Self: Default,
{
    fn from_iter<I: IntoIterator<Item = C::Item>>(items: I) -> Self {
        let mut all = Self::default();
        all.0.extend(items);
        all
    }
}

/// Equal lists have each element equally often.
impl<T: Ord> PartialEq for OrderNonDet<Vec<T>> {
    fn eq(&self, other: &Self) -> bool {
        self.each().sorted() == other.each().sorted()
    }
}

impl<T: Eq + Hash> PartialEq for OrderNonDet<HashSet<T>> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K: Eq + Hash, V: PartialEq> PartialEq for OrderNonDet<HashMap<K, V>> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

macro_rules! in_order {
    ($([$key:ident $(, $value:ident)?] $collection:ty => $ordered:ty,)*) => {$(
        impl<$key: Ord + fmt::Debug $(, $value: fmt::Debug)?> fmt::Debug for OrderNonDet<$collection> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                <$ordered>::from_iter(&self.0).fmt(f)
            }
        }

        impl<$key: Ord + Serialize $(, $value: Serialize)?> Serialize for OrderNonDet<$collection> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$ordered>::from_iter(&self.0).serialize(serializer)
            }
        }
    )*};
}

in_order! { [T] HashSet<T> => BTreeSet<_>, [K, V] HashMap<K, V> => BTreeMap<_, _>, }

impl<T: Ord + fmt::Debug> fmt::Debug for OrderNonDet<Vec<T>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.each().sorted().fmt(f)
    }
}

impl<T: Ord + Serialize> Serialize for OrderNonDet<Vec<T>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.each().sorted().serialize(serializer)
    }
}
