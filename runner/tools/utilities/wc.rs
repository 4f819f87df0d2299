//! `wc`.

use super::common::quoting::mentioned;
use super::common::{inputs, options};
use crate::console::Console;
use crate::host::lacks;
use crate::text;
use std::fs::File;
use std::io;

const BLOCK: usize = 16 << 10;
/// The least width of a column if the size of an input is not known beforehand.
const UNKNOWN_WIDTH: usize = 7;

/// The options in the order of their columns: lines, words, characters and bytes.
const COLUMNS: [&str; 4] = ["l", "w", "m", "c"];
type Counts = [u64; 4];

fn count(file: &File, counts: &mut Counts, shown: &[usize]) -> io::Result<()> {
    let [counts_words, counts_characters] =
        ["w", "m"].map(|it| shown.iter().any(|column| COLUMNS[*column] == it));
    let ([lines, words, characters, bytes], mut is_in_word) = (counts, false);
    inputs::each_block(file, BLOCK, |block| {
        for byte in block {
            // A letter inside a word changes no count of words. Unicode's blanks begin with one of these bytes.
            let may_matter =
                counts_characters || (counts_words && (!is_in_word || matches!(byte, 0xc2 | 0xe1..=0xe3)));
            if !byte.is_ascii() && may_matter {
                lacks("a locale, to count the words or characters of a text that is not ASCII");
            }
            *lines += u64::from(*byte == b'\n');
            // A byte that does not print neither begins a word nor ends one.
            *words += u64::from(byte.is_ascii_graphic() && !is_in_word);
            is_in_word = byte.is_ascii_graphic() || (is_in_word && !matches!(byte, b' ' | b'\t'..=b'\r'));
        }
        *bytes += block.len() as u64;
        *characters = *bytes;
        true
    })
}

/// Enough for the size of all inputs together.
fn width(names: &[&str]) -> usize {
    let metadata = |name: &&str| match *name {
        inputs::STANDARD => inputs::open(name).and_then(|file| file.metadata()).ok(),
        _ => text::path(name).metadata().ok(),
    };
    let (files, others): (Vec<_>, Vec<_>) = names.iter().filter_map(metadata).partition(|it| it.is_file());
    let digits = files.iter().map(|it| it.len()).sum::<u64>().to_string().len();
    if others.is_empty() { digits } else { digits.max(UNKNOWN_WIDTH) }
}

pub fn wc(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["l lines", "w words", "m chars", "c bytes"]);
    let mut shown = Vec::from_iter((0..COLUMNS.len()).filter(|column| matches.opt_present(COLUMNS[*column])));
    if shown.is_empty() {
        shown = vec![0, 1, 3];
    }
    let (names, mut total) = (inputs::names(&matches.free), Counts::default());
    let width = if names.len() == 1 && shown.len() == 1 { 1 } else { width(&names) };
    let print = |console: &mut Console, counts: Counts, name: &str| {
        let columns = shown.iter().map(|column| format!("{:width$}", counts[*column]));
        let label = (!matches.free.is_empty()).then(|| name.to_owned());
        console.print_line(&Vec::from_iter(columns.chain(label)).join(" "));
    };
    for name in &names {
        let mut counts = Counts::default();
        match inputs::open(name).map(|file| count(&file, &mut counts, &shown)) {
            Ok(read) => {
                read.unwrap_or_else(|error| console.fail(&mentioned(name), &error));
                print(console, counts, name);
            }
            Err(error) => console.fail(&mentioned(name), &error),
        }
        total = std::array::from_fn(|column| total[column] + counts[column]);
    }
    if names.len() > 1 {
        print(console, total, "total");
    }
}
