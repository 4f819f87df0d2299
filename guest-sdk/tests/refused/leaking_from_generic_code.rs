use ndwasm_guest::generic::{Down, List, Qualifier};

fn plain<Q: Qualifier>(number: Q::Of<u8>) -> u8 {
    number
}

fn first<L: List>(list: &L) -> Down<L, Option<&L::Item>> {
    list.at(0)
}

fn main() {}
