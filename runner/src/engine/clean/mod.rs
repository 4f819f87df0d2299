//! Finds, measures and removes what ndwasm keeps on disk.

mod inventory;
mod removal;

pub use inventory::{Inventory, Item, Kind};
pub use removal::{Outcome, Remover};
