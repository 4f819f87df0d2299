#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    assume_deterministic!(sources::random());
    assume_deterministic!(sources::random(), " ");
}
