//! Finds the text of a source line, and the expression at a column of it.

use crate::wasm::{Place, source_endings};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

/// No more of a file is searched for a line, since a module may name a file of any size.
const LARGEST: u64 = 64 << 20;

/// The ending of the files that documentation includes.
const WITH_DOCTESTS: &str = "md";

/// The line at `place`, from where the file was built or else from the current directory.
pub fn line(place: &Place) -> Option<String> {
    // A module can name any path, so only files of these kinds are ever shown.
    let mut endings = source_endings().chain([WITH_DOCTESTS]);
    place.path.extension().filter(|extension| endings.any(|known| *extension == known))?;
    let path = [&place.path, Path::new(&place.file)].into_iter().find(|path| path.is_file())?;
    let mut lines = BufReader::new(File::open(path).ok()?.take(LARGEST)).split(b'\n');
    let bytes = lines.nth((place.line as usize).checked_sub(1)?)?.ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim_end().to_owned())
}

/// The bytes of `line` that hold the call which starts at `column`: its path and its arguments.
pub fn expression(line: &str, column: Option<u32>) -> Range<usize> {
    let start = column.and_then(|column| (column as usize).checked_sub(1));
    let Some(start) = start.filter(|start| *start < line.len() && line.is_char_boundary(*start)) else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let (mut depth, mut generics, mut quoted, mut before) = (0, 0, false, ' ');
    for (offset, letter) in line[start..].char_indices() {
        let end = start + offset + letter.len_utf8();
        match letter {
            '"' if before != '\\' => quoted = !quoted,
            _ if quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 1 && generics == 0 => return start..end,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            '<' if before == ':' || generics > 0 => generics += 1,
            '>' if generics > 0 => generics -= 1,
            _ if generics > 0 || letter.is_alphanumeric() || "_:!.".contains(letter) => {}
            _ => return start..if offset == 0 { end } else { start + offset },
        }
        before = letter;
    }
    start..line.len()
}

#[cfg(test)]
mod tests {
    use super::expression;

    #[test]
    fn a_call_is_underlined_to_its_closing_bracket() {
        let cases = [
            ("let t = SystemTime::now().max(a);", 9, "SystemTime::now()"),
            ("é.collect::<HashMap<_, (u8, u8)>>();", 4, "collect::<HashMap<_, (u8, u8)>>()"),
            (r#"f(var(")\""), 2)"#, 3, r#"var(")\"")"#),
            ("for entry in listing {", 14, "listing"),
            ("    Rc::new(Symbol {", 5, "Rc::new(Symbol {"),
            ("  short", 40, "short"),
        ];
        for (line, column, wanted) in cases {
            assert_eq!(&line[expression(line, Some(column))], wanted);
        }
    }
}
