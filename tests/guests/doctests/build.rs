fn main() {
    let out_dir = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out_dir}/made.txt"), "made").unwrap();
    println!("cargo::rustc-env=FROM_SCRIPT=yes");
    println!("cargo::rerun-if-changed=build.rs");
}
