#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    if sources::random().map(|roll| roll > 3) {}
    if sources::process_id() == 1 {}
    match sources::var("HOME") { Some(_) => {} None => {} }
}
