use ndwasm_guest::*;

fn main() {
    sources::random().assumed("");
}
