//! What a backslash means to `echo` and `printf`.

use crate::console::Flavor;
use crate::host::lacks;
use std::iter::Peekable;
use std::str::Chars;

pub type Letters<'a> = Peekable<Chars<'a>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Echo,
    Format,
    /// An argument for `%b`.
    Argument,
}

/// `\c` has ended the output.
pub struct Cut;

/// The character that a letter such as `n` stands for after a backslash.
pub fn control(letter: char) -> Option<char> {
    "abfnrtv\\".find(letter).and_then(|index| "\x07\x08\x0c\n\r\t\x0b\\".chars().nth(index))
}

/// Takes up to `most` digits, and gives the byte that they stand for.
pub fn byte(letters: &mut Letters, radix: u32, most: usize) -> char {
    let digits = std::iter::from_fn(|| letters.next_if(|it| it.is_digit(radix))?.to_digit(radix)).take(most);
    char::from(digits.fold(0, |sum, digit| sum * radix + digit) as u8)
}

/// Takes what follows a backslash, and gives the character that it stands for. That is the backslash itself if nothing
/// special follows.
pub fn escaped(letters: &mut Letters, flavor: Flavor, place: Place) -> Result<char, Cut> {
    let (is_format, mut after) = (place == Place::Format, letters.clone());
    let value = match (after.next(), flavor) {
        (Some('0'), _) if !is_format => byte(&mut after, 8, 3),
        (Some('1'..='7'), Flavor::Bash) if place == Place::Echo => return Ok('\\'),
        (Some('0'..='7'), _) => return Ok(byte(letters, 8, 3)),
        (Some('c'), _) if !is_format || flavor == Flavor::Gnu => return Err(Cut),
        (Some('e'), _) | (Some('E'), Flavor::Bash) => '\x1b',
        (Some('x'), Flavor::Gnu | Flavor::Bash) if after.peek().is_some_and(char::is_ascii_hexdigit) => {
            byte(&mut after, 16, 2)
        }
        (Some('x' | 'u' | 'U'), Flavor::Gnu) if place == Place::Echo => return Ok('\\'),
        (Some(it @ ('x' | 'u' | 'U')), Flavor::Gnu | Flavor::Bash) => lacks(format!("this use of `\\{it}`")),
        (Some('"'), Flavor::Gnu) if place != Place::Echo => '"',
        (Some(it @ ('"' | '\'' | '?')), Flavor::Bash) if is_format => it,
        (other, _) => match other.and_then(control) {
            Some(value) => value,
            None => return Ok('\\'),
        },
    };
    *letters = after;
    Ok(value)
}

/// Adds `text` to `output`, with its escapes replaced.
pub fn unescape(text: &str, flavor: Flavor, place: Place, output: &mut String) -> Result<(), Cut> {
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        output.push(if letter == '\\' { escaped(&mut letters, flavor, place)? } else { letter });
    }
    Ok(())
}
