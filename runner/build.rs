//! Has Cargo build ndwasm again when a file is added to `sysroot/`, which the binary embeds.

fn main() {
    println!("cargo::rerun-if-changed=sysroot");
}
