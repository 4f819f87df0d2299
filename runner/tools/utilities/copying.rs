//! `cat` and `tee`, which pass on each read at once.

use super::common::quoting::mentioned;
use super::common::{inputs, options};
use crate::console::Console;
use crate::text;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;

/// As much as a pipe holds.
const BLOCK: usize = 64 << 10;

fn pass_on(console: &mut Console, bytes: &[u8]) -> bool {
    console.write(bytes);
    console.flush();
    console.is_open()
}

/// Whether copying the file to standard output would make it grow without end.
fn is_output(mut file: &File) -> io::Result<bool> {
    let input = file.metadata()?;
    if !input.is_file() {
        return Ok(false);
    }
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
    Ok((input.dev(), input.ino()) == (output.dev(), output.ino()) && file.stream_position()? < input.len())
}

#[derive(Default)]
struct Numbering {
    lines: u64,
    is_in_line: bool,
}

impl Numbering {
    fn numbered(&mut self, block: &[u8]) -> Vec<u8> {
        let mut output = Vec::new();
        for piece in block.split_inclusive(|byte| *byte == b'\n') {
            if !std::mem::replace(&mut self.is_in_line, !piece.ends_with(b"\n")) {
                self.lines += 1;
                output.extend(format!("{:6}\t", self.lines).bytes());
            }
            output.extend(piece);
        }
        output
    }
}

pub fn cat(console: &mut Console, args: &[String]) {
    let (matches, mut numbering) = (options::parse(args, &["u", "n number"]), Numbering::default());
    let mut copy = |console: &mut Console, block: &[u8]| match matches.opt_present("n") {
        true => pass_on(console, &numbering.numbered(block)),
        false => pass_on(console, block),
    };
    for name in inputs::names(&matches.free) {
        let copied = inputs::open(name).and_then(|file| match is_output(&file).unwrap_or(false) {
            true => Err(io::Error::other("input file is output file")),
            false => inputs::each_block(&file, BLOCK, |block| copy(console, block)),
        });
        copied.unwrap_or_else(|error| console.fail(&mentioned(name), &error));
    }
}

pub fn tee(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["a append"]);
    let (appends, mut files) = (matches.opt_present("a"), Vec::new());
    for name in &matches.free {
        match File::options()
            .write(true)
            .create(true)
            .append(appends)
            .truncate(!appends)
            .open(text::path(name))
        {
            Ok(file) => files.push((name, file)),
            Err(error) => console.fail(&mentioned(name), &error),
        }
    }
    let copy = |block: &[u8]| {
        let is_open = pass_on(console, block);
        files.retain_mut(|(name, file)| {
            file.write_all(block).map_err(|it| console.fail(&mentioned(name), &it)).is_ok()
        });
        is_open || !files.is_empty()
    };
    let copied = inputs::open(inputs::STANDARD).and_then(|file| inputs::each_block(&file, BLOCK, copy));
    copied.unwrap_or_else(|error| console.fail("read error", &error));
}
