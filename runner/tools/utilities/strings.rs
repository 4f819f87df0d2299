//! `yes`, `seq`, `basename` and `dirname`, whose output follows from their arguments alone.

use super::common::options;
use crate::console::Console;
use crate::host::lacks_arguments;
use crate::{system, text};

/// `yes` writes as many whole lines at a time as fit in this.
const BLOCK: usize = 8192;

pub fn yes(console: &mut Console, args: &[String]) {
    let words = options::parse(args, &[]).free;
    let line = text::encode(&if words.is_empty() { "y\n".to_owned() } else { words.join(" ") + "\n" });
    let block = line.repeat((BLOCK / line.len()).max(1));
    loop {
        if let Err(error) = system::write_all(libc::STDOUT_FILENO, &block) {
            return console.fail("standard output", &error);
        }
    }
}

pub fn seq(console: &mut Console, args: &[String]) {
    // A negative number is no option.
    let mut words = args.to_vec();
    if words.first().is_some_and(|first| first.parse::<i64>().is_ok()) {
        words.insert(0, "--".to_owned());
    }
    let matches = options::parse_leading(&words, &["s separator="]);
    let numbers: Option<Vec<i64>> = matches.free.iter().map(|word| word.parse().ok()).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) if step != 0 => (first, step, last),
        _ => lacks_arguments(args),
    };
    let separator = options::value(&matches, "s").unwrap_or("\n".to_owned());
    let is_within = |number: &i64| if step > 0 { *number <= last } else { *number >= last };
    let mut next = Some(first).filter(is_within);
    while let Some(number) = next.filter(|_| console.is_open()) {
        next = number.checked_add(step).filter(is_within);
        console.print(&format!("{number}{}", if next.is_some() { &separator } else { "\n" }));
    }
}

/// The last part of a path.
pub fn last_part(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => &path[..path.len().min(1)],
        trimmed => trimmed.rsplit('/').next().unwrap_or_default(),
    }
}

pub fn basename(console: &mut Console, args: &[String]) {
    match &options::parse_leading(args, &[]).free[..] {
        [path] => console.print_line(last_part(path)),
        [path, suffix] => {
            let name = last_part(path);
            console.print_line(name.strip_suffix(suffix).filter(|it| !it.is_empty()).unwrap_or(name));
        }
        _ => lacks_arguments(args),
    }
}

pub fn dirname(console: &mut Console, args: &[String]) {
    for path in options::operands(&options::parse(args, &[]), args) {
        let parent =
            path.trim_end_matches('/').rsplit_once('/').map(|(parent, _)| parent.trim_end_matches('/'));
        let otherwise = if path.starts_with('/') { "/" } else { "." };
        console.print_line(parent.filter(|it| !it.is_empty()).unwrap_or(otherwise));
    }
}
