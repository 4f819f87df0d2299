//! Has Cargo build ndwasm again when a file is added to `sysroot/` or `tools/`, which the binary embeds.

fn main() {
    println!("cargo::rerun-if-changed=sysroot");
    println!("cargo::rerun-if-changed=tools");
}
