//! libm for `float` and `double`. compiler_builtins has the functions with exact results, such as `sqrt` and `fmod`,
//! and `rounded.rs` has `exp`, `log` and `pow`.

use libc::{c_char, c_int, c_long};

/// Exports functions of the `libm` crate that all have one signature.
macro_rules! forward {
    ($parameters:tt -> $result:ty: $($name:ident)*) => { $(forward!(@ $name $parameters $result);)* };
    (@ $name:ident ($($parameter:ident: $type:ty),*) $result:ty) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> $result {
            libm::$name($($parameter),*)
        }
    };
}

forward! { (x: f64) -> f64:
    acos acosh asin asinh atan atanh cos cosh erf erfc exp10 expm1 j0 j1 lgamma log10 log1p log2 sin sinh
    tan tanh tgamma y0 y1
}
forward! { (x: f32) -> f32:
    acosf acoshf asinf asinhf atanf atanhf cosf coshf erff erfcf exp10f exp2f expm1f j0f j1f lgammaf log10f
    log1pf log2f sinf sinhf tanf tanhf tgammaf y0f y1f
}
forward! { (x: f64, y: f64) -> f64: atan2 fmaximum_num fminimum_num hypot nextafter remainder }
forward! { (x: f32, y: f32) -> f32: atan2f fmaximum_numf fminimum_numf hypotf nextafterf remainderf }
forward! { (x: f64, exponent: c_int) -> f64: ldexp scalbn }
forward! { (x: f32, exponent: c_int) -> f32: ldexpf scalbnf }
forward! { (order: c_int, x: f64) -> f64: jn yn }
forward! { (order: c_int, x: f32) -> f32: jnf ynf }
forward! { (x: f64) -> c_int: ilogb }
forward! { (x: f32) -> c_int: ilogbf }

/// Exports functions that give a second result through a pointer.
macro_rules! forward_pairs {
    ($($name:ident($($parameter:ident),*): $float:ty, $second:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $float,)* second: *mut $second) -> $float {
            let first;
            (first, *second) = libm::$name($($parameter),*);
            first
        }
    )*};
}

forward_pairs! {
    frexp(x): f64, c_int;
    frexpf(x): f32, c_int;
    lgamma_r(x): f64, c_int;
    lgammaf_r(x): f32, c_int;
    modf(x): f64, f64;
    modff(x): f32, f32;
    remquo(x, y): f64, c_int;
    remquof(x, y): f32, c_int;
}

/// Exports functions that round with one of the `libm` crate's, and convert the result.
macro_rules! rounding {
    ($($($name:ident)*: $float:ty => $round:ident as $result:ty;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: $float) -> $result {
            libm::$round(x) as $result
        }
    )*)*};
}

rounding! {
    nearbyint: f64 => rint as f64;
    nearbyintf: f32 => rintf as f32;
    lrint llrint: f64 => rint as c_long;
    lrintf llrintf: f32 => rintf as c_long;
    lround llround: f64 => round as c_long;
    lroundf llroundf: f32 => roundf as c_long;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sincos(x: f64, sine: *mut f64, cosine: *mut f64) {
    (*sine, *cosine) = libm::sincos(x);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sincosf(x: f32, sine: *mut f32, cosine: *mut f32) {
    (*sine, *cosine) = libm::sincosf(x);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn logb(x: f64) -> f64 {
    match x {
        0.0 => f64::NEG_INFINITY,
        _ if x.is_finite() => libm::ilogb(x).into(),
        _ => x.abs(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn logbf(x: f32) -> f32 {
    logb(x.into()) as f32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn scalbln(x: f64, exponent: c_long) -> f64 {
    libm::scalbn(x, exponent.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn scalblnf(x: f32, exponent: c_long) -> f32 {
    scalbln(x.into(), exponent) as f32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nan(_payload: *const c_char) -> f64 {
    f64::NAN
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanf(_payload: *const c_char) -> f32 {
    f32::NAN
}
