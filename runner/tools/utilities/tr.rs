//! `tr`.

use super::common::{inputs, options};
use crate::console::Console;
use crate::host::{lacks, lacks_arguments};
use crate::pattern;
use crate::shared::escapes::{self, Letters};

const BLOCK: usize = 8192;

fn next_byte(letters: &mut Letters) -> Option<u8> {
    let letter = match (letters.next()?, letters.peek()) {
        ('\\', Some('0'..='7')) => escapes::byte(letters, 8, 3),
        ('\\', Some(_)) => letters.next().map(|it| escapes::control(it).unwrap_or(it))?,
        (letter, _) => letter,
    };
    Some(letter as u8)
}

/// The bytes of a set, in their order.
fn members(set: &str) -> Vec<u8> {
    let refuse = || -> ! { lacks(format!("the set `{set}`")) };
    let (letters, mut members) = (&mut set.chars().peekable(), Vec::new());
    loop {
        let rest = String::from_iter(letters.clone());
        if let Some((name, _)) = rest.strip_prefix("[:").and_then(|it| it.split_once(":]")) {
            members.extend(pattern::class(name).into_iter().map(|it| it as u8));
            letters.nth("[::]".len() + name.len() - 1);
            continue;
        }
        // These would be an equivalence class and a repetition.
        if rest.starts_with('[') && rest.contains(']') && (rest.starts_with("[=") || rest.contains('*')) {
            refuse();
        }
        let Some(first) = next_byte(letters) else { return members };
        let is_range = letters.clone().nth(1).is_some() && letters.next_if_eq(&'-').is_some();
        match if is_range { next_byte(letters) } else { Some(first) } {
            Some(last) if last >= first => members.extend(first..=last),
            _ => refuse(),
        }
    }
}

pub fn tr(console: &mut Console, args: &[String]) {
    let matches = options::parse_leading(args, &["d delete", "s squeeze-repeats", "c complement"]);
    let [deletes, squeezes, complements] = ["d", "s", "c"].map(|letter| matches.opt_present(letter));
    let mut sets = Vec::from_iter(matches.free.iter().map(|set| members(set)));
    if let Some(first) = sets.first_mut().filter(|_| complements) {
        *first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
    }
    let mut table: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
    match (&sets[..], deletes, squeezes) {
        ([deleted], true, false) | ([deleted, _], true, true) => {
            deleted.iter().for_each(|byte| table[usize::from(*byte)] = None);
        }
        // A second set that is too short goes on with its last member.
        ([from, to], false, _) if !to.is_empty() => {
            from.iter()
                .enumerate()
                .for_each(|(index, byte)| table[usize::from(*byte)] = to.get(index).or(to.last()).copied());
        }
        ([_], false, true) => {}
        _ => lacks_arguments(args),
    }
    let (squeezed, mut last) = (sets.pop().filter(|_| squeezes).unwrap_or_default(), None);
    let translate = |block: &[u8]| {
        let mut bytes = Vec::from_iter(block.iter().filter_map(|byte| table[usize::from(*byte)]));
        bytes.retain(|byte| last.replace(*byte) != Some(*byte) || !squeezed.contains(byte));
        console.write(&bytes);
        console.is_open()
    };
    let read = inputs::open(inputs::STANDARD).and_then(|file| inputs::each_block(&file, BLOCK, translate));
    read.unwrap_or_else(|error| console.fail("read error", &error));
}
