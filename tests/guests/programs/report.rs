//! A command that shows what it has been started with, writes a file, and exits with 3.

use std::{env, fs, io, process};

fn main() {
    let (argument, variable) = (env::args().nth(1).unwrap(), env::var("NAME").unwrap());
    let (input, file) = (io::read_to_string(io::stdin()).unwrap(), fs::read_to_string("given").unwrap());
    assert_eq!(env::vars().filter(|(name, _)| name == "NAME").count(), 1);
    println!(
        "{argument} {variable} {} {} {}",
        env::current_dir().unwrap().display(),
        input.trim(),
        file.trim()
    );
    fs::write("/tmp/inner/made", "written").unwrap();
    process::exit(3);
}
