//! The manual page and the book's reference, both made from the command line's own definition.

use super::subcommands;
use clap::Command;
use clap_mangen::Man;
use std::io::{self, Write};

fn built() -> Command {
    let mut command = subcommands::command().disable_help_subcommand(true);
    command.build();
    command
}

/// One page, with a section for each subcommand.
pub fn page() -> io::Result<Vec<u8>> {
    let (command, mut out) = (built(), Vec::new());
    let man = Man::new(command.clone());
    man.render_title(&mut out)?;
    man.render_name_section(&mut out)?;
    man.render_synopsis_section(&mut out)?;
    man.render_description_section(&mut out)?;
    for subcommand in command.get_subcommands() {
        let (man, mut own) = (Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut own)?;
        man.render_description_section(&mut own)?;
        man.render_options_section(&mut own)?;
        writeln!(out, ".SH \"NDWASM {}\"", subcommand.get_name().to_uppercase())?;
        out.extend(String::from_utf8_lossy(&own).replace("\n.SH ", "\n.SS ").bytes());
        for (line, about) in subcommands::examples(subcommand.get_name()) {
            writeln!(out, ".SS Example: {about}\n{}", line.replace('-', "\\-"))?;
        }
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_current;
    use clap::Arg;
    use std::collections::BTreeMap;
    use std::path::Path;

    fn usage(arg: &Arg) -> String {
        let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
        let choices =
            Vec::from_iter(arg.get_possible_values().iter().map(|it| it.get_name().to_owned())).join("\\|");
        let value =
            if choices.is_empty() { arg.get_value_names().unwrap_or_default().join(" ") } else { choices };
        let value = if arg.get_action().takes_values() { format!(" {value}") } else { String::new() };
        format!("{short}--{}{value}", arg.get_long().unwrap())
    }

    #[test]
    fn the_books_reference_is_that_of_the_command_line() {
        let mut page = "# All options\n\nThis page is made from the command line's definition. [Commands](commands.md) explains more.\n\n".to_owned();
        page += "| Command | Job |\n|---|---|\n";
        let (mut command, mut options) = (built(), BTreeMap::<_, BTreeMap<_, Vec<_>>>::new());
        for subcommand in command.get_subcommands_mut() {
            let line = subcommand.render_usage().to_string();
            page += &format!(
                "| `{}` | {} |\n",
                line.trim_start_matches("Usage: "),
                subcommand.get_about().unwrap()
            );
            for arg in subcommand
                .get_opts()
                .chain(subcommand.get_arguments().filter(|it| !it.get_action().takes_values()))
            {
                let subcommands =
                    options.entry(arg.get_help_heading().unwrap_or("General").to_owned()).or_default();
                let key =
                    (arg.get_long().unwrap().to_owned(), usage(arg), arg.get_help().unwrap().to_string());
                if key.0 != "help" && !arg.is_hide_set() {
                    let subcommands = subcommands.entry(key).or_default();
                    *subcommands = if arg.is_global_set() {
                        vec!["all".to_owned()]
                    } else {
                        [subcommands.clone(), vec![subcommand.get_name().to_owned()]].concat()
                    };
                }
            }
        }
        for (heading, options) in options {
            page += &format!("\n## {heading}\n\n| Option | Meaning | Subcommands |\n|---|---|---|\n");
            page.extend(options.iter().map(|((_, usage, help), subcommands)| {
                format!("| `{usage}` | {help} | {} |\n", subcommands.join(", "))
            }));
        }
        assert_current("book/src/reference.md", &page);
    }

    #[test]
    fn every_command_in_the_help_the_book_and_the_examples_parses() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let pages = root.join("book/src").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let pages = pages
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .chain([root.join("README.md")]);
        let text = String::from_iter(pages.map(|path| std::fs::read_to_string(path).unwrap()));
        let workflow = std::fs::read_to_string(root.join("examples/ci/github.yml")).unwrap();
        let blocks = Vec::from_iter(text.split("```").skip(1).step_by(2).chain([&*workflow]));
        let lines = blocks
            .iter()
            .flat_map(|block| block.lines())
            .map(|line| line.trim_start_matches([' ', '$', '-']).trim_start_matches("run: "));
        let mut lines = Vec::from_iter(
            lines
                .map(|line| line.trim_start_matches("cargo ").to_owned())
                .filter(|line| line.starts_with("ndwasm ")),
        );
        lines.extend(
            built()
                .get_subcommands()
                .map(Command::get_name)
                .chain(["ndwasm"])
                .flat_map(subcommands::examples)
                .map(|(line, _)| line),
        );
        assert!(lines.len() > 30);
        for line in lines {
            let line = line.replace("$SHARD", "1");
            let words = shlex::split(line.split(" >").next().unwrap()).unwrap();
            subcommands::command()
                .try_get_matches_from(words)
                .unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
