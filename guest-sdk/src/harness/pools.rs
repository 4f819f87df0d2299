//! The values that a sequence has made, and how an action gets at them.

use super::range::Ranged;
use crate::wire::script::{Param, Role};
use crate::wire::{Unserialisable, Value, Writer};
use std::any::Any;
use std::cell::{Ref, RefCell, RefMut};
use std::ops::Range;

const TYPED: &str = "the macro gives each pool one type";

/// Serialises a value of one pool's type.
pub type Write = fn(&dyn Any, &mut Writer) -> Result<(), Unserialisable>;

/// The declaration of a pool: the values of one type that a sequence keeps.
pub struct Pool {
    pub name: &'static str,
    pub stem: &'static str,
    pub size: usize,
    pub role: Role,
    pub has_model: bool,
    /// `None` for an opaque pool.
    pub write: Option<Write>,
}

pub struct Slot {
    pub name: String,
    pub value: RefCell<Box<dyn Any>>,
    /// What the reference made in the same step, in a pool that has a model.
    pub model: Option<RefCell<Box<dyn Any>>>,
}

/// The filled slots of each pool. They fill from the first on, and never empty.
pub type Pools = Vec<Vec<Slot>>;

/// The arguments of one call.
pub struct Call<'a> {
    pub(super) pools: &'a Pools,
    pub(super) params: &'a [Param],
    pub(super) args: &'a [u64],
    /// Whether it is the reference that is called, which gets the models.
    pub(super) is_reference: bool,
}

impl Call<'_> {
    fn cell(&self, param: usize) -> &RefCell<Box<dyn Any>> {
        let slot = &self.pools[self.params[param].pool().expect(TYPED)][self.args[param] as usize];
        slot.model.as_ref().filter(|_| self.is_reference).unwrap_or(&slot.value)
    }

    pub fn get<T: 'static>(&self, param: usize) -> Ref<'_, T> {
        Ref::map(self.cell(param).borrow(), |value| value.downcast_ref().expect(TYPED))
    }

    pub fn get_mut<T: 'static>(&self, param: usize) -> RefMut<'_, T> {
        RefMut::map(self.cell(param).borrow_mut(), |value| value.downcast_mut().expect(TYPED))
    }

    pub fn index(&self, param: usize) -> u64 {
        self.args[param]
    }

    pub fn pick<T: Ranged>(&self, param: usize) -> T {
        T::from_number(self.number(param))
    }

    fn number(&self, param: usize) -> i128 {
        let (Param::Numbers { first, .. } | Param::Letters { first, .. }) = self.params[param] else {
            unreachable!("the macro picks only from a range")
        };
        first + i128::from(self.args[param])
    }
}

/// Compares eight bytes at a time. It runs after every step, and WASI's `memcmp` goes byte by byte.
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    let word = |bytes: &[u8]| bytes.first_chunk().copied().map(u64::from_le_bytes);
    let (ours, theirs) = (one.chunks_exact(8), other.chunks_exact(8));
    one.len() == other.len() && ours.remainder() == theirs.remainder() && ours.map(word).eq(theirs.map(word))
}

/// The serialised values of all slots that are compared.
#[derive(Default)]
pub struct Snapshot {
    writer: Writer,
    /// For each value: its pool, its slot, and where its bytes are in `writer`.
    slots: Vec<(usize, usize, Range<usize>)>,
}

impl Snapshot {
    /// Serialises the pools again, reusing the buffers. An error names the pool that cannot be
    /// serialised.
    pub fn retake(&mut self, declared: &[Pool], pools: &Pools) -> Result<(), String> {
        self.writer.bytes.clear();
        self.slots.clear();
        for (index, (pool, slots)) in declared.iter().zip(pools).enumerate() {
            let (Some(write), Role::Compared) = (pool.write, pool.role) else { continue };
            for (number, slot) in slots.iter().enumerate() {
                let start = self.writer.bytes.len();
                write(&**slot.value.borrow(), &mut self.writer)
                    .map_err(|error| format!("the pool `{}` cannot be serialised\n{error}", pool.name))?;
                self.slots.push((index, number, start..self.writer.bytes.len()));
            }
        }
        Ok(())
    }

    /// Each slot's pool, name and bytes.
    pub fn slots<'a>(&'a self, pools: &'a Pools) -> impl Iterator<Item = (usize, &'a str, &'a [u8])> {
        self.slots
            .iter()
            .map(|(pool, slot, range)| (*pool, &*pools[*pool][*slot].name, &self.writer.bytes[range.clone()]))
    }

    /// Describes the first slot that differs from `before`, which must have the same slots.
    pub fn change_since(&self, before: &Snapshot, pools: &Pools) -> Option<String> {
        if are_equal(&self.writer.bytes, &before.writer.bytes) {
            return None;
        }
        self.slots(pools).zip(before.slots(pools)).find_map(|((_, name, now), (.., then))| {
            let (now, then) = (Value::read(now), Value::read(then));
            (now != then).then(|| format!("{name} was {then}\n{name} is  {now}"))
        })
    }
}
