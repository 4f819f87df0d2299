//! Keeps a guest's text as text: it must not move a cursor, or command a CI system or a shell.

use std::borrow::Cow;
use std::fmt::Write;

/// Text from bytes, with each byte that is not UTF-8 written as `\xNN`.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

/// At most `longest` bytes of `text`, with dots if there was more.
pub fn cut(text: &str, longest: usize) -> String {
    let end = text.floor_char_boundary(longest);
    format!("{}{}", &text[..end], if end < text.len() { "..." } else { "" })
}

/// Control characters, those that reorder or break the text around them, and the two that XML forbids.
pub fn is_active(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with each active character written out. Line breaks and tabs stay.
pub fn visible(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\t' => safe.push(letter),
            '\r' => safe.push_str("\\r"),
            _ if !is_active(letter) => safe.push(letter),
            _ if letter.is_ascii() => _ = write!(safe, "\\x{:02x}", letter as u32),
            _ => safe.extend(letter.escape_unicode()),
        }
    }
    safe
}

/// `text` as it may be shown in a terminal or a log.
pub fn shown(text: &str) -> String {
    // GitHub Actions obeys a line that starts with `::`.
    let line = |line: &str| {
        if line.trim_start().starts_with("::") {
            visible(&line.replacen("::", "\\x3a:", 1))
        } else {
            visible(line)
        }
    };
    // It and Azure Pipelines obey these anywhere in a line.
    String::from_iter(text.split_inclusive('\n').map(line))
        .replace("##[", "#\\x23[")
        .replace("##vso[", "#\\x23vso[")
}

/// `text` as it may be shown, on one line.
pub fn inline(text: &str) -> String {
    shown(&text.replace('\n', "\\n"))
}

/// `word` as a shell reads it back, and with nothing in it that [`shown`] would change.
pub fn quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-+=:,./@%".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) && !word.starts_with('=') {
        return word.into();
    }
    if !word.contains(is_active) && !word.contains("##") {
        return format!("'{}'", word.replace('\'', r"'\''")).into();
    }
    let mut escaped = String::new();
    for letter in word.chars() {
        if is_active(letter) || "'\\#".contains(letter) {
            letter.to_string().bytes().for_each(|byte| _ = write!(escaped, "\\{byte:03o}"));
        } else {
            escaped.push(letter);
        }
    }
    format!("$'{escaped}'").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_ci_commands_lose_their_power() {
        let bytes = b"\x1b[2J\xff\r\n  ::error::x a::b ##[group]\xc2\x9b\n";
        let wanted = "\\x1b[2J\\xff\\r\n  \\x3a:error::x a::b #\\x23[group]\\u{9b}\n";
        assert_eq!(shown(&decode(bytes)), wanted);
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs bash; `.ci/run` runs it"]
    fn a_shell_reads_quoted_words_back() {
        for word in ["plain", "", "it's $HOME", "a\nb\x1b'\\", "é ü", "##[x]", "~", "*"] {
            let quoted = quoted(word);
            assert_eq!(shown(&quoted), quoted);
            let script = format!("printf %s {quoted}");
            let echo = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(echo.stdout, word.as_bytes());
        }
    }
}
