//! `getopts`.

use crate::shell::state::{Flow, Shell};
use crate::system;

pub fn getopts(shell: &mut Shell, args: &[String]) -> Flow<i32> {
    // bash counts a group such as `-ab` in another way.
    shell.dialect.refuse_unless_dash("getopts");
    let [known, name, given @ ..] = args else { shell.refuse_builtin(args) };
    let words = if given.is_empty() { shell.arguments.clone() } else { given.to_vec() };
    let mut index = shell.number(&shell.parameter("OPTIND").unwrap_or_default())?.max(1) as usize;
    let mut letters = std::mem::take(&mut shell.option_letters_left);
    if letters.is_empty()
        && let Some(word) = words.get(index - 1).filter(|word| word.starts_with('-') && word.len() > 1)
    {
        index += 1;
        letters = if word == "--" { String::new() } else { word[1..].to_owned() };
    }
    let letter = (!letters.is_empty()).then(|| letters.remove(0));
    let (mut found, mut value) = (letter.unwrap_or('?'), Some(String::new()));
    if let Some(letter) = letter {
        let after = known.split_once(letter).filter(|_| letter != ':').map(|(_, after)| after);
        let takes_value = after.is_some_and(|it| it.starts_with(':'));
        if takes_value && letters.is_empty() {
            value = words.get(index - 1).cloned().inspect(|_| index += 1);
        } else if takes_value {
            value = Some(std::mem::take(&mut letters));
        }
        if after.is_none() || value.is_none() {
            (found, value) = mistake(letter, takes_value, known.starts_with(':'));
        }
        match value {
            Some(value) => shell.assign("OPTARG", value)?,
            None => _ = shell.variables.0.remove("OPTARG"),
        }
    }
    shell.assign("OPTIND", index.to_string())?;
    shell.option_letters_left = letters;
    shell.assign(name, found.into())?;
    Ok(letter.is_none().into())
}

/// What the script is told of an option that is unknown or `lacks_value`: a letter, and `OPTARG`.
fn mistake(letter: char, lacks_value: bool, is_silent: bool) -> (char, Option<String>) {
    if is_silent {
        return (if lacks_value { ':' } else { '?' }, Some(letter.into()));
    }
    system::write_error(&if lacks_value {
        format!("No arg for -{letter} option")
    } else {
        format!("Illegal option -{letter}")
    });
    ('?', None)
}
