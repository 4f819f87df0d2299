use ndwasm_guest::harness;

#[harness]
mod wrong_range {
    #[action]
    fn half(#[range(0..9)] number: u8, #[values("one")] other: u8) -> u8 { number / other }

    #[action(guard = number)]
    fn double(#[range(0..9)] number: u8) -> u8 { 2 * number }
}

fn main() {}
