#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let time: std::time::SystemTime = sources::now();
    let list: Vec<u8> = OrderNonDet::new(vec![1, 2]);
    let unordered: OrderNonDet<Vec<u8>> = NonDet::new(vec![1, 2]);
    let inner = sources::random().0;
}
