#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let list = OrderNonDet::new(vec![1_u8, 2]);
    let first: &u8 = list.get(0).unwrap();
    for item in list { let item: u8 = item; }
}
