use ndwasm_guest::NonDet;

fn main() {
    let mut total = 0_u8;
    NonDet::new(&mut total);
}
