#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    OrderNonDet::new(vec![OrderNonDet::new(vec![1, 2])]).sorted();
    let mut rolls = sources::hash_map();
    rolls.insert(1, sources::random());
    let roll: u64 = rolls.into_ordered_map()[&1];
}
