//! The stores of a run's threads, kept for the next runs.
//!
//! A store keeps its fiber's stack, which costs more to map than a small thread does to run. It also keeps every
//! instance that it ever had, so it is not kept for long.

use crate::sandbox::meter::MemoryMeter;
use crate::sandbox::seat::Seat;
use std::cell::RefCell;
use wasmtime::{Engine, Store};

const MOST_STORES: usize = 8;
const MOST_RUNS: u32 = 32;
const MOST_TABLE_ELEMENTS: usize = 1 << 20;

#[derive(Default)]
pub struct Stores {
    idle: RefCell<Vec<Store<Seat>>>,
    /// No store serves twice in one run, which may have any number of threads.
    used: RefCell<Vec<Store<Seat>>>,
    runs: u32,
    table_elements: usize,
}

/// It goes back even if its thread never ends.
pub struct Lent<'a> {
    store: Option<Store<Seat>>,
    owner: &'a Stores,
}

impl Stores {
    pub fn lend(&self) -> Lent<'_> {
        Lent { store: self.idle.borrow_mut().pop(), owner: self }
    }

    /// `meter` is that of the run which has ended.
    pub fn end_run(&mut self, meter: &MemoryMeter) {
        self.runs += 1;
        self.table_elements = self.table_elements.saturating_add(meter.table_elements);
        // A heap for exceptions is the store's, and the next run would not be charged for it.
        if meter.has_unshared || self.runs >= MOST_RUNS || self.table_elements > MOST_TABLE_ELEMENTS {
            *self = Stores::default();
        }
        self.idle.get_mut().append(self.used.get_mut());
    }
}

impl Lent<'_> {
    pub fn seat(&mut self, engine: &Engine, seat: Seat) -> &mut Store<Seat> {
        let store = self.store.get_or_insert_with(|| Store::new(engine, Seat::default()));
        *store.data_mut() = seat;
        store.limiter(|seat| &mut seat.memory_meter);
        store
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let mut used = self.owner.used.borrow_mut();
        let has_room = used.len() < MOST_STORES;
        used.extend(self.store.take().filter(|_| has_room));
    }
}
