//! `sort`.

use super::common::quoting::mentioned;
use super::common::{inputs, options};
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::{system, text};
use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// The options that a key can have for itself.
const ORDERS: [&str; 3] = ["f", "n", "r"];

/// The part of a line that is compared, and how.
struct Key {
    /// Counted from 1.
    fields: RangeInclusive<usize>,
    /// Letters of [`ORDERS`].
    order: String,
}

/// The size of a number, in a form that orders exactly however many digits it has.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Magnitude<'a> {
    digit_count: usize,
    whole: &'a [u8],
    fraction: &'a [u8],
}

fn split_while(bytes: &[u8], is_wanted: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().take_while(|it| is_wanted(it)).count())
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// The number that a text begins with, and whether it is below zero.
fn leading_number(text: &[u8]) -> (bool, Magnitude<'_>) {
    let text = split_while(text, is_blank).1;
    let (whole, rest) = split_while(text.strip_prefix(b"-").unwrap_or(text), u8::is_ascii_digit);
    let fraction = split_while(rest.strip_prefix(b".").unwrap_or_default(), u8::is_ascii_digit).0;
    let whole = split_while(whole, |it| *it == b'0').1;
    let fraction = &fraction[..fraction.iter().rposition(|it| *it != b'0').map_or(0, |last| last + 1)];
    let is_negative = text.starts_with(b"-") && whole.len() + fraction.len() > 0;
    (is_negative, Magnitude { digit_count: whole.len(), whole, fraction })
}

fn by_number(one: &[u8], other: &[u8]) -> Ordering {
    match (leading_number(one), leading_number(other)) {
        ((false, one), (false, other)) => one.cmp(&other),
        ((true, one), (true, other)) => other.cmp(&one),
        ((is_negative, _), (other_is_negative, _)) => other_is_negative.cmp(&is_negative),
    }
}

impl Key {
    /// From a text such as `2,3n`. With no letters of its own it has the `general` ones.
    fn parse(written: &str, general: &str) -> Option<Key> {
        let is_order = |letter: char| ORDERS.concat().contains(letter);
        let (own, fields) = (String::from_iter(written.matches(is_order)), written.replace(is_order, ""));
        let fields = match fields.split_once(',') {
            Some((first, last)) => first.parse().ok()?..=last.parse().ok()?,
            None => fields.parse().ok()?..=usize::MAX,
        };
        let order = if own.is_empty() { general.to_owned() } else { own };
        (*fields.start() > 0 && !fields.is_empty()).then_some(Key { fields, order })
    }

    /// With no `separator`, a field begins with the blanks before it.
    fn of<'a>(&self, line: &'a [u8], separator: Option<u8>) -> &'a [u8] {
        let ends_field = |index: &usize| match separator {
            Some(separator) => line[*index] == separator,
            None => *index > 0 && is_blank(&line[*index]) && !is_blank(&line[index - 1]),
        };
        let end_of = |field: usize| (0..line.len()).filter(ends_field).nth(field - 1);
        let start = match self.fields.start() - 1 {
            0 => 0,
            before => end_of(before).map_or(line.len(), |end| end + usize::from(separator.is_some())),
        };
        &line[start..end_of(*self.fields.end()).unwrap_or(line.len())]
    }

    fn compare(&self, lines: [&[u8]; 2], separator: Option<u8>) -> Ordering {
        let [one, other] =
            lines.map(|line| if self.fields == (1..=usize::MAX) { line } else { self.of(line, separator) });
        let order = match (self.order.contains('n'), self.order.contains('f')) {
            (true, _) => by_number(one, other),
            (false, true) => one.to_ascii_uppercase().cmp(&other.to_ascii_uppercase()),
            (false, false) => one.cmp(other),
        };
        if self.order.contains('r') { order.reverse() } else { order }
    }
}

pub fn sort(console: &mut Console, args: &[String]) {
    let known = [
        "f ignore-case",
        "n numeric-sort",
        "r reverse",
        "s stable",
        "u unique",
        "k key=",
        "t field-separator=",
    ];
    let matches = options::parse(args, &known);
    let general = String::from_iter(ORDERS.into_iter().filter(|letter| matches.opt_present(letter)));
    let written = Some(matches.opt_strs("k")).filter(|it| !it.is_empty()).unwrap_or(vec!["1".to_owned()]);
    let parse = |key: &String| Key::parse(key, &general).unwrap_or_else(|| lacks(format!("the key `{key}`")));
    let mut keys = Vec::from_iter(written.iter().map(parse));
    // Lines with equal keys are compared as a whole.
    if !matches.opt_present("u") && !matches.opt_present("s") {
        keys.push(Key { fields: 1..=usize::MAX, order: general.matches('r').collect() });
    }
    let separator = options::value(&matches, "t").map(|it| match text::encode(&it)[..] {
        [separator] => separator,
        _ => lacks_arguments(args),
    });
    let mut lines = Vec::new();
    for name in inputs::names(&matches.free) {
        let read = inputs::each_line(name, |line| {
            lines.push(line);
            true
        });
        if let Err(error) = read {
            let what = if error.raw_os_error() == Some(libc::EISDIR) { "read failed" } else { "cannot read" };
            return console.report(2, &format!("{what}: {}: {}", mentioned(name), system::reason(&error)));
        }
    }
    let compare = |one: &Vec<u8>, other: &Vec<u8>| {
        keys.iter()
            .map(|key| key.compare([one, other], separator))
            .find(|it| it.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    lines.sort_by(compare);
    if matches.opt_present("u") {
        lines.dedup_by(|next, kept| compare(next, kept).is_eq());
    }
    lines.iter().for_each(|line| console.write(&[line, &b"\n"[..]].concat()));
}
