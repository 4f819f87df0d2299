//! `exp`, `log` and `pow` with results that are rounded correctly in all but the rarest cases, as glibc's nearly always are.
//!
//! The `libm` crate's may be one unit off, so that `1.0.exp()` is not `E`, and tests do compare such results exactly. These
//! compute with pairs of `f64`, and leave the special cases to that crate.

use core::f64::consts::{LN_2, LOG2_E};
use core::ops::{Add, Mul};

/// The sum of a number and a far smaller one, which together have about 106 bits.
#[derive(Clone, Copy)]
struct Pair(f64, f64);

const PRECISE_LN_2: Pair = Pair(LN_2, 2.319_046_813_846_299_6e-17);
const ONE_120TH: Pair = Pair(1.0 / 120.0, 1.156_482_317_317_871_4e-19);

impl From<f64> for Pair {
    fn from(value: f64) -> Pair {
        Pair(value, 0.0)
    }
}

/// The rounded sum and its error, by Knuth's method.
fn exact_sum(one: f64, other: f64) -> Pair {
    let sum = one + other;
    let of_other = sum - one;
    Pair(sum, (one - (sum - of_other)) + (other - of_other))
}

/// The rounded product and its error, by Dekker's method: halves of 26 bits multiply exactly.
fn exact_product(one: f64, other: f64) -> Pair {
    let halves = |value: f64| {
        let scaled = value * 134_217_729.0;
        let high = scaled - (scaled - value);
        (high, value - high)
    };
    let (product, (a, b), (c, d)) = (one * other, halves(one), halves(other));
    Pair(product, a * c - product + a * d + b * c + b * d)
}

impl<T: Into<Pair>> Add<T> for Pair {
    type Output = Pair;

    fn add(self, other: T) -> Pair {
        let other = other.into();
        let Pair(sum, error) = exact_sum(self.0, other.0);
        exact_sum(sum, error + (self.1 + other.1))
    }
}

impl<T: Into<Pair>> Mul<T> for Pair {
    type Output = Pair;

    fn mul(self, other: T) -> Pair {
        let other = other.into();
        let Pair(product, error) = exact_product(self.0, other.0);
        exact_sum(product, error + (self.0 * other.1 + self.1 * other.0))
    }
}

/// `exp(x) - 1` for `x` up to about 0.4 in size: Taylor's series for a 32nd of `x`, and then five doublings.
fn small_exp_minus_one(x: Pair) -> Pair {
    let part = Pair(x.0 / 32.0, x.1 / 32.0);
    // The later terms are so small that one `f64` holds them well enough.
    let tail = (6..=12).rev().fold(0.0, |rest, term| part.0 / f64::from(term) * (1.0 + rest));
    let series =
        [5.0, 20.0, 60.0, 120.0].into_iter().fold(exact_sum(1.0, tail), |sum, factor| sum * part + factor);
    (0..5).fold(series * part * ONE_120TH, |half, _| half * (half + 2.0))
}

/// The result must be a normal number.
fn precise_exp(x: Pair) -> f64 {
    let twos = libm::round(x.0 * LOG2_E);
    libm::scalbn((small_exp_minus_one(x + PRECISE_LN_2 * -twos) + 1.0).0, twos as i32)
}

/// One step of Newton's method from the `libm` crate's result. `x` must be positive and finite.
fn precise_log(x: f64) -> Pair {
    let (fraction, twos) = libm::frexp(x);
    let (fraction, twos) = if fraction < 0.75 { (2.0 * fraction, twos - 1) } else { (fraction, twos) };
    let guess = libm::log(fraction);
    let correction = small_exp_minus_one((-guess).into()) * fraction + (fraction - 1.0);
    PRECISE_LN_2 * f64::from(twos) + (correction + guess)
}

#[unsafe(no_mangle)]
extern "C" fn exp(x: f64) -> f64 {
    let rough = libm::exp(x);
    if rough.is_normal() { precise_exp(x.into()) } else { rough }
}

#[unsafe(no_mangle)]
extern "C" fn exp2(x: f64) -> f64 {
    pow(2.0, x)
}

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    if x > 0.0 && x.is_finite() { precise_log(x).0 } else { libm::log(x) }
}

#[unsafe(no_mangle)]
extern "C" fn pow(x: f64, y: f64) -> f64 {
    let rough = libm::pow(x, y);
    match () {
        // A square can lie exactly between two numbers, which only the multiplication itself rounds well.
        _ if y == 2.0 => x * x,
        _ if !rough.is_normal() || y == 0.0 || x.abs() == 1.0 => rough,
        _ => precise_exp(precise_log(x.abs()) * y).copysign(rough),
    }
}

#[unsafe(no_mangle)]
extern "C" fn expf(x: f32) -> f32 {
    libm::exp(x.into()) as f32
}

#[unsafe(no_mangle)]
extern "C" fn logf(x: f32) -> f32 {
    libm::log(x.into()) as f32
}

#[unsafe(no_mangle)]
extern "C" fn powf(x: f32, y: f32) -> f32 {
    libm::pow(x.into(), y.into()) as f32
}
