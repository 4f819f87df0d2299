//! `test` and `[`.

use crate::console::{Console, Flavor};
use crate::host::lacks;
use crate::{system, text};
use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

const BINARY: [&str; 14] =
    ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];
const UNARY: &str = "bcdefghkLnprSstuwxz";

enum Mistake {
    /// With dash's words for it.
    Known(String),
    Other,
}

type Answer = Result<bool, Mistake>;

struct Expression<'a> {
    flavor: Flavor,
    rest: &'a [&'a str],
}

pub fn bracket(console: &mut Console, args: &[String]) {
    match args {
        [inside @ .., last] if last == "]" => test(console, inside),
        _ => console.report_as_dash(2, "missing ]"),
    }
}

pub fn test(console: &mut Console, args: &[String]) {
    match by_count(console.flavor, &Vec::from_iter(args.iter().map(String::as_str))) {
        Ok(holds) => console.status = i32::from(!holds),
        Err(Mistake::Known(message)) => console.report_as_dash(2, &message),
        Err(Mistake::Other) => lacks(format!("the expression `{}` in `test`", args.join(" "))),
    }
}

fn unary_letter(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|letter| letter.len() == 1 && UNARY.contains(letter))
}

/// POSIX decides up to four arguments by their count, so that an operand may look like an operator.
fn by_count(flavor: Flavor, args: &[&str]) -> Answer {
    match *args {
        [] => Ok(false),
        [word] => Ok(!word.is_empty()),
        [left, operator, right] if BINARY.contains(&operator) => binary(flavor, left, operator, right),
        ["!", ref rest @ ..] if rest.len() <= 3 => by_count(flavor, rest).map(|holds| !holds),
        ["(", ref inside @ .., ")"] if matches!(inside.len(), 1 | 2) => by_count(flavor, inside),
        // This is what an empty variable outside quotes makes of a comparison.
        [operator, _] if BINARY.contains(&operator) => {
            Err(Mistake::Known(format!("{operator}: unexpected operator")))
        }
        _ => {
            let mut expression = Expression { flavor, rest: args };
            expression
                .any()
                .and_then(|holds| if expression.rest.is_empty() { Ok(holds) } else { Err(Mistake::Other) })
        }
    }
}

impl Expression<'_> {
    fn takes(&mut self, word: &str) -> bool {
        self.rest.first() == Some(&word) && self.rest.split_off_first().is_some()
    }

    fn any(&mut self) -> Answer {
        let holds = self.all()?;
        if self.takes("-o") { Ok(self.any()? || holds) } else { Ok(holds) }
    }

    fn all(&mut self) -> Answer {
        let holds = self.primary()?;
        if self.takes("-a") { Ok(self.all()? && holds) } else { Ok(holds) }
    }

    fn primary(&mut self) -> Answer {
        let (len, holds) = match *self.rest {
            [left, operator, right, ..] if BINARY.contains(&operator) => {
                (3, binary(self.flavor, left, operator, right)?)
            }
            ["!", ref rest @ ..] => {
                self.rest = rest;
                return self.primary().map(|holds| !holds);
            }
            ["(", ref rest @ ..] => {
                self.rest = rest;
                return self
                    .any()
                    .and_then(|holds| if self.takes(")") { Ok(holds) } else { Err(Mistake::Other) });
            }
            [operator, operand, ..] if let Some(letter) = unary_letter(operator) => {
                (2, unary(letter, operand)?)
            }
            [word, ..] => (1, !word.is_empty()),
            [] => return Err(Mistake::Other),
        };
        self.rest = &self.rest[len..];
        Ok(holds)
    }
}

fn number(word: &str) -> Result<i64, Mistake> {
    word.trim_ascii().parse().map_err(|_| Mistake::Known(format!("Illegal number: {word}")))
}

fn unary(letter: &str, operand: &str) -> Answer {
    let is = |holds: fn(Metadata) -> bool| text::path(operand).metadata().is_ok_and(holds);
    Ok(match letter {
        "n" => !operand.is_empty(),
        "z" => operand.is_empty(),
        "t" => unsafe { libc::isatty(number(operand)? as i32) == 1 },
        "r" => system::may_access(operand, libc::R_OK),
        "w" => system::may_access(operand, libc::W_OK),
        "x" => system::may_access(operand, libc::X_OK),
        "h" | "L" => text::path(operand).is_symlink(),
        "b" => is(|it| it.file_type().is_block_device()),
        "c" => is(|it| it.file_type().is_char_device()),
        "d" => is(|it| it.is_dir()),
        "f" => is(|it| it.is_file()),
        "g" => is(|it| it.mode() & libc::S_ISGID != 0),
        "k" => is(|it| it.mode() & libc::S_ISVTX != 0),
        "p" => is(|it| it.file_type().is_fifo()),
        "S" => is(|it| it.file_type().is_socket()),
        "s" => is(|it| it.len() > 0),
        "u" => is(|it| it.mode() & libc::S_ISUID != 0),
        _ => is(|_| true),
    })
}

fn binary(flavor: Flavor, left: &str, operator: &str, right: &str) -> Answer {
    let order = || Ok(number(left)?.cmp(&number(right)?));
    let files = || [left, right].map(|it| text::path(it).metadata().ok());
    let times = || files().map(|it| it.map(|it| (it.mtime(), it.mtime_nsec())));
    Ok(match operator {
        "==" if flavor == Flavor::Dash => return Err(Mistake::Known(format!("{left}: unexpected operator"))),
        "<" | ">" if flavor == Flavor::Gnu => return Err(Mistake::Other),
        "=" | "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        ">" => left > right,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        "-ef" => {
            matches!(files(), [Some(one), Some(other)] if (one.dev(), one.ino()) == (other.dev(), other.ino()))
        }
        // To dash a missing file is neither older nor newer.
        _ => match times() {
            [None, _] | [_, None] if flavor == Flavor::Dash => false,
            [one, other] if operator == "-nt" => one > other,
            [one, other] => one < other,
        },
    })
}
