#![allow(unused)]
use ndwasm_guest::{assume_deterministic, observe, sources, NonDet, OrderNonDet};

fn main() {
    println!("{}", sources::random());
    println!("{:?}", sources::var("HOME"));
}
