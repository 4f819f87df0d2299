//! `head` and `tail`.

use super::common::quoting::quoted;
use super::common::{inputs, options};
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::{system, text};
use std::fs::File;
use std::io::{self, Read, Seek};

/// GNU's `head` reads this much at a time, so a later reader of the same pipe misses up to as much.
const BLOCK: usize = 8192;

#[derive(Clone, Copy)]
struct Amount {
    count: usize,
    is_in_lines: bool,
    /// `+` has `tail` count from the start, and `-` has `head` count from the end.
    sign: Option<char>,
}

/// Parses the options that both have, and has `show` print its part of each input.
fn each_input(
    console: &mut Console,
    args: &[String],
    show: fn(&mut Console, File, Amount) -> io::Result<()>,
) {
    let mut words = args.to_vec();
    match words.first_mut() {
        Some(first) if first.strip_prefix('-').is_some_and(text::is_digits) => first.insert(1, 'n'),
        Some(first) if first.starts_with('+') => lacks_arguments(args),
        _ => {}
    }
    let matches = options::parse(&words, &["n lines=", "c bytes=", "q quiet"]);
    let (written, is_in_lines) = match (options::value(&matches, "n"), options::value(&matches, "c")) {
        (lines, None) => (lines.unwrap_or("10".to_owned()), true),
        (None, Some(bytes)) => (bytes, false),
        _ => lacks_arguments(args),
    };
    let (digits, unit) = [('K', 1 << 10), ('M', 1 << 20)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((written.strip_suffix(suffix)?, unit)))
        .unwrap_or((&written, 1));
    let count = digits
        .strip_prefix('-')
        .unwrap_or(digits)
        .parse()
        .ok()
        .and_then(|count: usize| count.checked_mul(unit));
    let count = count.unwrap_or_else(|| lacks(format!("the count `{written}`")));
    let (amount, mut gap) =
        (Amount { count, is_in_lines, sign: written.chars().next().filter(|it| !it.is_ascii_digit()) }, "");
    for name in inputs::names(&matches.free) {
        let file = match inputs::open(name) {
            Ok(file) => file,
            Err(error) => {
                console.fail(&format!("cannot open {} for reading", quoted(name)), &error);
                continue;
            }
        };
        let name = if name == inputs::STANDARD { "standard input" } else { name };
        if matches.free.len() > 1 && !matches.opt_present("q") {
            console.print_line(&format!("{}==> {name} <==", std::mem::replace(&mut gap, "\n")));
        }
        show(console, file, amount)
            .unwrap_or_else(|it| console.fail(&format!("error reading {}", quoted(name)), &it));
    }
}

impl Amount {
    /// How many of these bytes it covers, from their start. It counts those off.
    fn take(&mut self, bytes: &[u8]) -> usize {
        if !self.is_in_lines {
            let len = self.count.min(bytes.len());
            self.count -= len;
            return len;
        }
        let len = lines(bytes).take(self.count).map(<[u8]>::len).sum();
        self.count -= bytes[..len].iter().filter(|byte| **byte == b'\n').count();
        len
    }

    /// Reads a whole file, and splits it before so much of its end.
    fn split_off_end(self, mut file: File) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let mut all = Vec::new();
        file.read_to_end(&mut all)?;
        let len = if self.is_in_lines {
            lines(&all).rev().take(self.count).map(<[u8]>::len).sum()
        } else {
            self.count
        };
        let end = all.split_off(all.len().saturating_sub(len));
        Ok((all, end))
    }
}

fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

pub fn head(console: &mut Console, args: &[String]) {
    each_input(console, args, |console, mut file, mut left| {
        if left.sign == Some('-') {
            return left.split_off_end(file).map(|(start, _)| console.write(&start));
        }
        let mut block = [0; BLOCK];
        while left.count > 0 && console.is_open() {
            let room = if left.is_in_lines { BLOCK } else { left.count.min(BLOCK) };
            let len @ 1.. = system::uninterrupted(|| file.read(&mut block[..room]))? else { break };
            let taken = left.take(&block[..len]);
            console.write(&block[..taken]);
            // The next command reads on from there, if the input can seek.
            if taken < len {
                _ = file.seek_relative(taken as i64 - len as i64);
            }
        }
        Ok(())
    });
}

pub fn tail(console: &mut Console, args: &[String]) {
    each_input(console, args, |console, file, amount| {
        if amount.sign != Some('+') {
            return amount.split_off_end(file).map(|(_, end)| console.write(&end));
        }
        let mut skipped = Amount { count: amount.count.saturating_sub(1), ..amount };
        inputs::each_block(&file, BLOCK, |block| {
            console.write(&block[skipped.take(block)..]);
            console.is_open()
        })
    });
}
