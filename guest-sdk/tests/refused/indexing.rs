#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let mut names = sources::hash_set::<u64>();
    names.insert(sources::random());
    let list = OrderNonDet::new(vec![1, 2]);
    list.get(sources::address(&list));
}
