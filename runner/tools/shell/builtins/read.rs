//! `read`.

use crate::pattern::Letter;
use crate::shell::expand::fields::{self, Piece, text_of};
use crate::shell::run::traps;
use crate::shell::state::{Flow, Shell};
use crate::shell::variables::is_name;
use crate::system;
use std::io::ErrorKind;

/// One at a time, since the rest of the input is the next command's. `None` at its end.
fn next_letter(shell: &mut Shell) -> Flow<Option<char>> {
    let mut byte = [0];
    loop {
        match system::read(libc::STDIN_FILENO, &mut byte) {
            Ok(1) if byte == [0] => {}
            Ok(1) => return Ok(Some(byte[0].into())),
            // bash runs the trap and reads on. dash gives up.
            Err(error) if error.kind() == ErrorKind::Interrupted && !shell.dialect.is_dash() => {
                shell.run_traps()?
            }
            Err(error) if error.kind() == ErrorKind::Interrupted && traps::first_pending().is_none() => {}
            _ => return Ok(None),
        }
    }
}

pub fn read(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    let is_raw = args.first().is_some_and(|first| first == "-r");
    let (names, mut line) = (&args[usize::from(is_raw)..], Vec::new());
    if !names.iter().all(|name| is_name(name)) {
        shell.refuse_builtin(args);
    }
    if names.is_empty() && shell.dialect.is_dash() {
        return shell.fail("arg count");
    }
    let status = loop {
        match next_letter(shell)? {
            None => break 1,
            Some('\n') => break 0,
            Some('\\') if !is_raw => {
                line.extend(
                    next_letter(shell)?.filter(|it| *it != '\n').map(|it| Piece::Fixed(Letter::Quoted(it))),
                );
            }
            Some(letter) => line.push(Piece::Loose(letter)),
        }
    };
    if names.is_empty() {
        shell.assign("REPLY", text_of(&line))?;
    }
    let mut values = fields::split(&line, shell.separators(), names.len()).into_iter().map(text_of);
    names.iter().try_for_each(|name| shell.assign(name, values.next().unwrap_or_default()))?;
    Ok(status)
}
