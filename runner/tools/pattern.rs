//! The shell's patterns, and the classes of characters that `tr` has too.

use crate::host::lacks;

/// One character of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letter {
    /// It may have a special meaning.
    Bare(char),
    Quoted(char),
}

impl Letter {
    pub fn value(self) -> char {
        let (Letter::Bare(value) | Letter::Quoted(value)) = self;
        value
    }
}

enum Item {
    Exactly(char),
    AnyOne,
    AnyRun,
    Set { is_negated: bool, members: Vec<char> },
}

pub struct Pattern(Vec<Item>);

/// The members of a class such as `alpha`, in order.
pub fn class(name: &str) -> Vec<char> {
    let is_member: fn(&char) -> bool = match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" => char::is_ascii_alphabetic,
        "blank" => |it| matches!(it, ' ' | '\t'),
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "lower" => char::is_ascii_lowercase,
        "print" => |it| matches!(it, ' '..='~'),
        "punct" => char::is_ascii_punctuation,
        "space" => |it| matches!(it, ' ' | '\t'..='\r'),
        "upper" => char::is_ascii_uppercase,
        "xdigit" => char::is_ascii_hexdigit,
        _ => lacks(format!("the class `[:{name}:]`")),
    };
    ('\0'..='\x7f').filter(is_member).collect()
}

/// The set that follows a `[`, and what comes after it. `None` if it is not closed.
fn set<'a>(letters: &'a [Letter], negators: &str) -> Option<(Item, &'a [Letter])> {
    use Letter::Bare;
    let is_negated = matches!(letters.first()?, Bare(first) if negators.contains(*first));
    let (mut rest, mut members, mut is_first) = (&letters[usize::from(is_negated)..], Vec::new(), true);
    loop {
        rest = match rest {
            [] => return None,
            [Bare(']'), after @ ..] if !is_first => return Some((Item::Set { is_negated, members }, after)),
            [Bare('['), Bare(':'), after @ ..]
                if let Some(len) = after.windows(2).position(|it| it == [Bare(':'), Bare(']')]) =>
            {
                members.extend(class(&String::from_iter(after[..len].iter().map(|it| it.value()))));
                &after[len + 2..]
            }
            [first, Bare('-'), last, after @ ..] if *last != Bare(']') => {
                members.extend(first.value()..=last.value());
                after
            }
            [one, after @ ..] => {
                members.push(one.value());
                after
            }
        };
        is_first = false;
    }
}

impl Pattern {
    /// `negators` are the characters that negate a set when they come first in it.
    pub fn new(mut letters: &[Letter], negators: &str) -> Pattern {
        let mut items = Vec::new();
        while let [first, rest @ ..] = letters {
            let item;
            (item, letters) = match (first, rest) {
                (Letter::Bare('*'), _) => (Item::AnyRun, rest),
                (Letter::Bare('?'), _) => (Item::AnyOne, rest),
                (Letter::Bare('['), _) => set(rest, negators).unwrap_or((Item::Exactly('['), rest)),
                (Letter::Bare('\\'), [next, rest @ ..]) => (Item::Exactly(next.value()), rest),
                _ => (Item::Exactly(first.value()), rest),
            };
            items.push(item);
        }
        Pattern(items)
    }

    /// The one text that it matches, if it has nothing special.
    pub fn literal(&self) -> Option<String> {
        self.0.iter().map(|item| if let Item::Exactly(it) = item { Some(*it) } else { None }).collect()
    }

    /// Only such a pattern matches the name of a hidden file.
    pub fn starts_with_dot(&self) -> bool {
        matches!(self.0.first(), Some(Item::Exactly('.')))
    }

    /// Whether it matters how many bytes a character has.
    pub fn counts_characters(&self) -> bool {
        self.0.iter().any(|item| matches!(item, Item::AnyOne | Item::Set { .. }))
    }

    pub fn matches(&self, text: &[char]) -> bool {
        // After a mismatch the last star takes one more character. No earlier star ever needs to.
        let (mut item, mut at, mut last_star) = (0, 0, None);
        while let Some(next) = text.get(at) {
            let is_match = match self.0.get(item) {
                Some(Item::AnyRun) => {
                    item += 1;
                    last_star = Some((item, at));
                    continue;
                }
                Some(Item::AnyOne) => true,
                Some(Item::Exactly(it)) => it == next,
                Some(Item::Set { is_negated, members }) => members.contains(next) != *is_negated,
                None => false,
            };
            (item, at) = match &mut last_star {
                _ if is_match => (item + 1, at + 1),
                Some((after_star, taken_to)) => {
                    *taken_to += 1;
                    (*after_star, *taken_to)
                }
                None => return false,
            };
        }
        self.0[item..].iter().all(|item| matches!(item, Item::AnyRun))
    }
}
