//! The child process of a benchmark. It greets its argument.

fn main() {
    println!("hello, {}", std::env::args().nth(1).unwrap_or_default());
}
