//! It holds libtest-mimic and prints what looks like a listing, but takes no arguments. So it is one test.

use libtest_mimic::{Arguments, ColorSetting, Trial};

fn main() {
    println!("first: test");
    let args = Arguments { color: Some(ColorSetting::Never), ..Arguments::default() };
    libtest_mimic::run(&args, vec![Trial::test("first", || Ok(()))]).exit();
}
