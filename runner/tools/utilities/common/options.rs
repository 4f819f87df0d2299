//! Parses a tool's options, and refuses any that it does not list.

use crate::host::{lacks, lacks_arguments};
use getopts::{Fail, HasArg, Matches, Occur, Options, ParsingStyle};

/// Each of `known` is a letter and a long name with a space between, and a `=` at the end if it takes a value. Options
/// may follow operands, as GNU has it.
pub fn parse(args: &[String], known: &[&str]) -> Matches {
    parse_in(ParsingStyle::FloatingFrees, args, known)
}

/// The same where the first operand ends the options.
pub fn parse_leading(args: &[String], known: &[&str]) -> Matches {
    parse_in(ParsingStyle::StopAtFirstFree, args, known)
}

fn parse_in(style: ParsingStyle, args: &[String], known: &[&str]) -> Matches {
    let mut options = Options::new();
    for option in known {
        let (names, has_value) =
            option.strip_suffix('=').map_or((*option, HasArg::No), |it| (it, HasArg::Yes));
        let (short, long) = names.split_once(' ').unwrap_or((names, ""));
        options.opt(short, long, "", "", has_value, Occur::Multi);
    }
    options.parsing_style(style).parse(args).unwrap_or_else(|failure| match failure {
        Fail::UnrecognizedOption(name) => {
            lacks(format!("the option `{}{name}`", if name.len() > 1 { "--" } else { "-" }))
        }
        _ => lacks_arguments(args),
    })
}

/// The value of an option. Of several the last counts.
pub fn value(matches: &Matches, letter: &str) -> Option<String> {
    matches.opt_strs(letter).pop()
}

/// The operands of a tool that needs some.
pub fn operands<'a>(matches: &'a Matches, args: &[String]) -> &'a [String] {
    if matches.free.is_empty() { lacks_arguments(args) } else { &matches.free }
}
