//! Compiles the package's C and C++.

fn main() {
    println!("cargo::rerun-if-changed=c");
    cc::Build::new().files(["c/factors.c", "c/tour.c"]).flag_if_supported("-msse2").compile("own_c");
    cc::Build::new().cpp(true).file("c/shapes.cpp").compile("own_cpp");
}
