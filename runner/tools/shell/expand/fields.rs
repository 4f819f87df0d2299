//! Splits an expanded word into fields.

use crate::pattern::Letter;
use crate::shell::state::DEFAULT_SEPARATORS;

#[derive(Clone, Copy)]
pub enum Piece {
    /// It is never a separator.
    Fixed(Letter),
    /// From an expansion outside quotes.
    Loose(char),
    /// Quotes make a field even if they hold nothing.
    Quotes,
    /// Between two arguments of `$@`.
    Boundary,
}

impl Piece {
    pub fn letter(self) -> Option<Letter> {
        match self {
            Piece::Fixed(letter) => Some(letter),
            Piece::Loose(value) => Some(Letter::Bare(value)),
            Piece::Quotes => None,
            Piece::Boundary => Some(Letter::Quoted(' ')),
        }
    }

    fn is_one_of(self, is_wanted: impl Fn(char) -> bool) -> bool {
        matches!(self, Piece::Loose(value) if is_wanted(value))
    }
}

pub fn text_of(pieces: &[Piece]) -> String {
    pieces.iter().filter_map(|piece| Some(piece.letter()?.value())).collect()
}

/// Any run of the blanks among the `separators` is one, and so is each other separator with the blanks round it. The
/// last of `most` fields takes all that is left, as for `read`.
pub fn split<'a>(pieces: &'a [Piece], separators: &str, most: usize) -> Vec<&'a [Piece]> {
    let is_blank = |piece: &&Piece| {
        matches!(piece, Piece::Boundary)
            || piece.is_one_of(|it| separators.contains(it) && DEFAULT_SEPARATORS.contains(it))
    };
    let is_separator = |piece: &Piece| is_blank(&piece) || piece.is_one_of(|it| separators.contains(it));
    let after_blanks = |pieces: &'a [Piece]| &pieces[pieces.iter().take_while(is_blank).count()..];
    let (mut rest, mut fields) = (after_blanks(pieces), Vec::new());
    while !rest.is_empty() {
        let (field, after) = rest.split_at(rest.iter().position(is_separator).unwrap_or(rest.len()));
        let after = match after_blanks(after) {
            [first, after @ ..] if is_separator(first) => after_blanks(after),
            after => after,
        };
        if fields.len() + 1 == most && !after.is_empty() {
            fields.push(&rest[..rest.len() - rest.iter().rev().take_while(is_blank).count()]);
            break;
        }
        fields.push(field);
        rest = after;
    }
    fields
}
