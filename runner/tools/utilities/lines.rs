//! `uniq` and `cut`, which work on whole lines.

use super::common::quoting::mentioned;
use super::common::{inputs, options};
use crate::console::Console;
use crate::host::lacks_arguments;
use crate::text;
use std::ops::RangeInclusive;

fn print(console: &mut Console, line: &[u8]) -> bool {
    console.write(line);
    console.write(b"\n");
    console.is_open()
}

pub fn uniq(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["c count"]);
    let [name] = inputs::names(&matches.free)[..] else { lacks_arguments(args) };
    let (counts, mut run) = (matches.opt_present("c"), None::<(Vec<u8>, usize)>);
    let print_count = |console: &mut Console, (line, count): (Vec<u8>, usize)| {
        console.print(&format!("{count:7} "));
        print(console, &line)
    };
    let read = inputs::each_line(name, |line| match &mut run {
        Some((last, count)) if *last == line => {
            *count += 1;
            true
        }
        _ if counts => run.replace((line, 1)).is_none_or(|ended| print_count(console, ended)),
        _ => print(console, &run.insert((line, 1)).0),
    });
    run.filter(|_| counts).map(|last| print_count(console, last));
    read.unwrap_or_else(|error| console.fail(&mentioned(name), &error));
}

/// A list such as `1,3-5,7-`.
fn ranges(list: &str) -> Option<Vec<RangeInclusive<usize>>> {
    let bound =
        |word: &str, open| if word.is_empty() { Some(open) } else { word.parse().ok().filter(|it| *it > 0) };
    let range = |word: &str| {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        Some(bound(first, 1)?..=bound(last, usize::MAX)?)
            .filter(|it| !it.is_empty() && (first, last) != ("", ""))
    };
    list.split(',').map(range).collect()
}

pub fn cut(console: &mut Console, args: &[String]) {
    let matches = options::parse(args, &["d delimiter=", "f fields=", "c characters=", "b bytes="]);
    let given = options::value(&matches, "d").map(|it| text::encode(&it));
    let (list, delimiter) =
        match (["f", "c", "b"].map(|letter| options::value(&matches, letter)), given.as_deref()) {
            ([Some(list), None, None], None) => (list, Some(b'\t')),
            ([Some(list), None, None], Some(&[delimiter])) if delimiter != b'\n' => (list, Some(delimiter)),
            ([None, Some(list), None] | [None, None, Some(list)], None) => (list, None),
            _ => lacks_arguments(args),
        };
    let ranges = ranges(&list).unwrap_or_else(|| lacks_arguments(args));
    let selected = |pieces: Vec<&[u8]>, between: &[u8]| {
        let kept =
            pieces.into_iter().zip(1..).filter(|(_, place)| ranges.iter().any(|it| it.contains(place)));
        Vec::from_iter(kept.map(|(piece, _)| piece)).join(between)
    };
    for name in inputs::names(&matches.free) {
        let read = inputs::each_line(name, |line| match delimiter {
            Some(delimiter) if !line.contains(&delimiter) => print(console, &line),
            Some(delimiter) => {
                print(console, &selected(line.split(|it| *it == delimiter).collect(), &[delimiter]))
            }
            None => print(console, &selected(line.chunks(1).collect(), &[])),
        });
        read.unwrap_or_else(|error| console.fail(&mentioned(name), &error));
    }
}
