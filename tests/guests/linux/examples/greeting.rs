//! An example for the tests to start.

fn main() {
    println!("hello from an example");
}
