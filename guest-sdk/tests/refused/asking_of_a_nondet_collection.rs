#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let size: usize = NonDet::new(vec![1, 2]).map(|list| list.len());
    OrderNonDet::new(vec![sources::random()]).contains(&NonDet::new(1));
}
