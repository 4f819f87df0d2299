#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let set: OrderNonDet<std::collections::HashSet<u8>> = [1, 2].into_iter().collect();
    let doubled: Vec<u8> = set.clone().map(|item| 2 * item);
    let odd: Vec<u8> = set.filter(|item| item % 2 == 1);
}
