//! `echo`. dash's always replaces escapes and has only `-n`. The others replace them after `-e`.

use super::escapes::{Place, unescape};
use crate::console::{Console, Flavor};

pub fn echo(console: &mut Console, args: &[String]) {
    let flavor = console.flavor;
    let is_option = |arg: &&String| {
        arg.strip_prefix('-').is_some_and(|it| !it.is_empty() && it.chars().all(|it| "neE".contains(it)))
    };
    let count = match flavor {
        Flavor::Dash => usize::from(args.first().is_some_and(|first| first == "-n")),
        Flavor::Gnu | Flavor::Bash => args.iter().take_while(is_option).count(),
    };
    let (options, ending) =
        (args[..count].concat(), if args[..count].concat().contains('n') { "" } else { "\n" });
    let has_escapes = flavor == Flavor::Dash || options.rfind('e') > options.rfind('E');
    let (line, mut output) = (args[count..].join(" "), String::new());
    if !has_escapes {
        output = line + ending;
    } else if unescape(&line, flavor, Place::Echo, &mut output).is_ok() {
        output += ending;
    }
    console.print(&output);
}
