//! libm. Its last digit differs from one library to the next, so that is not printed.

use std::ffi::{c_int, c_long};
use std::hint::black_box;

extern "C" {
    fn erf(x: f64) -> f64;
    fn tgamma(x: f64) -> f64;
    fn lgammaf(x: f32) -> f32;
    fn j0(x: f64) -> f64;
    fn logb(x: f64) -> f64;
    fn frexp(x: f64, exponent: *mut c_int) -> f64;
    fn modff(x: f32, whole: *mut f32) -> f32;
    fn ldexp(x: f64, exponent: c_int) -> f64;
    fn nextafter(x: f64, towards: f64) -> f64;
    fn remainder(x: f64, y: f64) -> f64;
    fn lrint(x: f64) -> c_long;
    fn lround(x: f64) -> c_long;
}

macro_rules! tabulate {
    ($float:ty, $digits:expr) => {
        for x in black_box([0.0, 0.3, -0.75, 1.0, 2.5, 40.0, <$float>::INFINITY, <$float>::NAN]) {
            let rows: [&[$float]; 4] = [
                &[x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(2.0), x.hypot(2.0)],
                &[x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(), x.cbrt(), x.sqrt()],
                &[
                    x.exp(),
                    x.exp2(),
                    x.exp_m1(),
                    x.ln(),
                    x.log2(),
                    x.log10(),
                    x.ln_1p(),
                    x.powf(1.7),
                    x.powi(3),
                ],
                &[x.floor(), x.round(), x.round_ties_even(), x % 0.4, x.mul_add(3.0, 1.0), x.max(0.5)],
            ];
            show!(rows.map(|row| Vec::from_iter(row.iter().map(|value| format!("{value:.*e}", $digits)))));
        }
        assert!((black_box::<$float>(1.0).exp().ln() - 1.0).abs() < 1e-6);
    };
}

#[test]
fn of_f64() {
    tabulate!(f64, 11);
}

#[test]
fn of_f32() {
    tabulate!(f32, 3);
}

#[test]
fn what_only_c_calls() {
    let (mut exponent, mut whole) = (0, 0.0);
    let x = black_box(2.5);
    unsafe {
        show!(
            [erf(x), tgamma(x), j0(x)].map(|value| format!("{value:.11e}")),
            format!("{:.4}", lgammaf(x as f32))
        );
        show!(frexp(x, &mut exponent), exponent, modff(x as f32, &mut whole), whole, logb(x), logb(x - x));
        show!(nextafter(x, 3.0), remainder(x, 1.5), lrint(x), lround(x));
        assert_eq!(ldexp(x, 2), 10.0);
    }
}
