#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    let last = std::cell::Cell::new(0);
    sources::random().map(|roll| last.set(roll));
    let shared = std::rc::Rc::new(std::cell::Cell::new(0));
    NonDet::new(shared).zip(sources::random()).map(|(shared, roll)| shared.set(roll));
}
