//! Encodes an input as integers: the bytes of binary data, or the characters of text in an order that
//! keeps a reduced text readable.

use super::Source;
use super::sequence::Sequence;

/// The simplest characters, simplest first. The rest of ASCII follows, and then all others by code point.
const SIMPLEST: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ \n\
    !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\t\r";
const ASCII: usize = 128;

/// Two tables: from a rank to its ASCII character, and from a character to its rank.
const ORDER: ([u8; ASCII], [u8; ASCII]) = {
    let (mut letters, mut ranks) = ([0; ASCII], [u8::MAX; ASCII]);
    let (mut rank, mut index) = (0, 0);
    while rank < ASCII {
        let letter = if index < SIMPLEST.len() { SIMPLEST[index] } else { (index - SIMPLEST.len()) as u8 };
        if ranks[letter as usize] == u8::MAX {
            (letters[rank], ranks[letter as usize]) = (letter, rank as u8);
            rank += 1;
        }
        index += 1;
    }
    (letters, ranks)
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    Bytes,
    /// UTF-8, with one value for each character, so that every candidate is valid UTF-8 too.
    Text,
}

fn permuted(table: &[u8; ASCII], value: u64) -> u64 {
    if value < ASCII as u64 { table[value as usize].into() } else { value }
}

impl Alphabet {
    pub fn encode(input: &[u8]) -> (Alphabet, Vec<u64>) {
        match str::from_utf8(input) {
            Ok(text) if !text.contains('\0') => {
                (Alphabet::Text, text.chars().map(|letter| permuted(&ORDER.1, letter.into())).collect())
            }
            _ => (Alphabet::Bytes, input.iter().copied().map(u64::from).collect()),
        }
    }

    pub fn read(self, source: &mut Source) -> Option<Vec<u8>> {
        if self == Alphabet::Bytes {
            return Some(source.rest(u8::MAX.into())?.iter().map(|byte| *byte as u8).collect());
        }
        let letters = source.rest(char::MAX.into())?.iter();
        let text = letters.map(|value| char::from_u32(permuted(&ORDER.0, *value) as u32));
        text.collect::<Option<String>>().map(String::into_bytes)
    }

    /// The ASCII character that a value stands for. Any other gives `x`, so that it counts as part of a
    /// word.
    pub fn ascii(self, value: u64) -> u8 {
        match self {
            _ if value >= ASCII as u64 => b'x',
            Alphabet::Bytes => value as u8,
            Alphabet::Text => ORDER.0[value as usize],
        }
    }

    pub fn to_ascii(self, sequence: &Sequence) -> Vec<u8> {
        sequence.values.iter().map(|value| self.ascii(*value)).collect()
    }
}
