//! The files that a tool reads, of which `-` is standard input.

use crate::{system, text};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;

pub const STANDARD: &str = "-";

/// Standard input if there are no operands.
pub fn names(operands: &[String]) -> Vec<&str> {
    if operands.is_empty() { vec![STANDARD] } else { operands.iter().map(String::as_str).collect() }
}

pub fn open(name: &str) -> io::Result<File> {
    match name {
        STANDARD => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        _ => File::open(text::path(name)),
    }
}

/// Gives `take` what each read brings, until the end or until it says that it has had enough.
pub fn each_block(mut file: &File, size: usize, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
    let mut block = vec![0; size];
    while let len @ 1.. = system::uninterrupted(|| file.read(&mut block))?
        && take(&block[..len])
    {}
    Ok(())
}

/// The same for each line, without its newline.
pub fn each_line(name: &str, mut take: impl FnMut(Vec<u8>) -> bool) -> io::Result<()> {
    let mut lines = BufReader::new(open(name)?).split(b'\n');
    while let Some(line) = lines.next().transpose()?
        && take(line)
    {}
    Ok(())
}
