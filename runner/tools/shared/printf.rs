//! `printf`.

use super::escapes::{Cut, Letters, Place, escaped, unescape};
use crate::console::{Console, Flavor};
use crate::host::{lacks, lacks_arguments};
use crate::text;

const DEFAULT_PRECISION: usize = 6;

/// What stands between a `%` and its letter.
struct Layout {
    flags: String,
    width: usize,
    precision: Option<usize>,
}

struct Printer<'a> {
    console: &'a mut Console,
    arguments: std::slice::Iter<'a, String>,
}

pub fn printf(console: &mut Console, args: &[String]) {
    let (format, arguments) = match args {
        [dashes, format, rest @ ..] if dashes == "--" => (format, rest),
        [option, ..] if option.starts_with('-') && option != "-" && console.flavor != Flavor::Gnu => {
            lacks_arguments(args)
        }
        [format, rest @ ..] if format != "--" => (format, rest),
        _ => lacks_arguments(args),
    };
    let mut printer = Printer { console, arguments: arguments.iter() };
    // The format is used again for as long as it takes arguments and some are left.
    while printer.print(format).is_ok() && printer.arguments.len() > 0 {
        if printer.arguments.len() == arguments.len() {
            if printer.console.flavor == Flavor::Gnu {
                printer.console.report(
                    0,
                    &format!("warning: ignoring excess arguments, starting with '{}'", arguments[0]),
                );
            }
            break;
        }
    }
}

impl<'a> Printer<'a> {
    fn print(&mut self, format: &str) -> Result<(), Cut> {
        let letters = &mut format.chars().peekable();
        while let Some(letter) = letters.next() {
            let letter = match letter {
                '\\' => escaped(letters, self.console.flavor, Place::Format)?,
                '%' if letters.next_if_eq(&'%').is_none() => {
                    self.convert(letters)?;
                    continue;
                }
                other => other,
            };
            self.console.write(&[letter as u8]);
        }
        Ok(())
    }

    fn next_argument(&mut self) -> &'a str {
        self.arguments.next().map_or("", String::as_str)
    }

    fn next_integer(&mut self) -> i128 {
        let argument = self.next_argument();
        if let Some(quoted) = argument.strip_prefix(['\'', '"']) {
            return quoted.chars().next().map_or(0, |it| it as i128);
        }
        let prefixes = (1..=argument.len()).rev().filter_map(|len| argument.get(..len));
        match prefixes.filter_map(|it| Some((it.len(), text::c_integer(it)?))).next() {
            Some((len, value)) if len == argument.len() => value,
            Some((_, value)) => {
                self.console.report_as_dash(1, &format!("{argument}: not completely converted"));
                value
            }
            None if argument.is_empty() => 0,
            None => {
                self.console.report_as_dash(1, &format!("{argument}: expected numeric value"));
                0
            }
        }
    }

    /// A width or a precision.
    fn amount(&mut self, letters: &mut Letters) -> i128 {
        if letters.next_if_eq(&'*').is_some() {
            return self.next_integer();
        }
        String::from_iter(std::iter::from_fn(|| letters.next_if(char::is_ascii_digit))).parse().unwrap_or(0)
    }

    fn convert(&mut self, letters: &mut Letters) -> Result<(), Cut> {
        let mut flags = String::from_iter(std::iter::from_fn(|| letters.next_if(|it| "-+ #0".contains(*it))));
        let width = self.amount(letters);
        flags.extend((width < 0).then_some('-'));
        let precision = letters.next_if_eq(&'.').and_then(|_| self.amount(letters).try_into().ok());
        let (layout, mut ending) =
            (Layout { flags, width: width.unsigned_abs() as usize, precision }, Ok(()));
        let output = match letters.next() {
            Some('s') => layout.text(self.next_argument()),
            Some('c') => {
                layout.padded("", &self.next_argument().chars().next().unwrap_or('\0').to_string(), false)
            }
            Some('b') => {
                let mut text = String::new();
                ending = unescape(self.next_argument(), self.console.flavor, Place::Argument, &mut text);
                layout.text(&text)
            }
            Some(letter @ ('d' | 'i' | 'u' | 'o' | 'x' | 'X')) => layout.integer(letter, self.next_integer()),
            Some(letter @ ('f' | 'e')) if !layout.flags.contains('#') => {
                layout.float(letter, self.next_argument())
            }
            other => {
                lacks(format!("`%{}{}` in a format of `printf`", layout.flags, String::from_iter(other)))
            }
        };
        self.console.print(&output);
        ending
    }
}

impl Layout {
    fn padded(&self, prefix: &str, body: &str, allows_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        match (self.flags.contains('-'), allows_zeros && self.flags.contains('0')) {
            (true, _) => [prefix, body, &" ".repeat(missing)].concat(),
            (false, true) => [prefix, &"0".repeat(missing), body].concat(),
            (false, false) => [&" ".repeat(missing), prefix, body].concat(),
        }
    }

    fn text(&self, text: &str) -> String {
        self.padded("", &String::from_iter(text.chars().take(self.precision.unwrap_or(usize::MAX))), false)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else {
            ["+", " "].into_iter().find(|it| self.flags.contains(it)).unwrap_or("")
        }
    }

    fn integer(&self, letter: char, value: i128) -> String {
        let (bits, has_base) = (value as u64, self.flags.contains('#') && value != 0);
        let (prefix, mut digits) = match letter {
            'u' => ("", bits.to_string()),
            'o' => ("", format!("{}{bits:o}", if has_base { "0" } else { "" })),
            'x' => (if has_base { "0x" } else { "" }, format!("{bits:x}")),
            'X' => (if has_base { "0X" } else { "" }, format!("{bits:X}")),
            _ if i64::try_from(value).is_err() => lacks(format!("the number {value} in `printf`")),
            _ => (self.sign(value < 0), value.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if value == 0 => digits.clear(),
            least => digits.insert_str(0, &"0".repeat(least.unwrap_or(0).saturating_sub(digits.len()))),
        }
        self.padded(prefix, &digits, self.precision.is_none())
    }

    fn float(&self, letter: char, argument: &str) -> String {
        let parsed = if argument.is_empty() { Ok(0.0) } else { argument.parse::<f64>() };
        let Some(value) = parsed.ok().filter(|it| it.is_finite()) else {
            lacks(format!("`{argument}` as a number in `printf`"))
        };
        let (size, precision) = (value.abs(), self.precision.unwrap_or(DEFAULT_PRECISION));
        let digits = match format!("{size:.precision$e}").split_once('e').filter(|_| letter == 'e') {
            Some((mantissa, exponent)) => format!("{mantissa}e{:+03}", exponent.parse().unwrap_or(0)),
            None => format!("{size:.precision$}"),
        };
        self.padded(self.sign(value.is_sign_negative()), &digits, true)
    }
}
