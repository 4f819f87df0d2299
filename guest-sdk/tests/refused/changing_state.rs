#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let mut seen = Vec::new();
    sources::random().map(|roll| seen.push(roll));
    OrderNonDet::new(vec![1, 2]).map(|item| seen.push(item));
}
