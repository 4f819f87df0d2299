//! Each `console` block of the book and the README is run, and must print what it shows.

use crate::driver::{normalised, paste, root};
use std::fs;
use std::path::Path;

/// A line of `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        ([line, rest @ ..], [first, others @ ..]) => {
            line.trim_end() == first.trim_end() && matches(rest, others)
        }
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// The commands of a page run in one directory, in which `examples` is a link to the repository's.
fn check_page(page: &Path) -> usize {
    let (text, directory) = (fs::read_to_string(page).unwrap(), tempfile::tempdir().unwrap());
    assert_eq!(paste(directory.path(), &format!("ln -s '{}' .", root("examples").display())).code, 0);
    let blocks = text.split("```console").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let commands = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    for command in &commands {
        let (line, shown) = command.split_once('\n').unwrap_or((command, ""));
        let done = paste(directory.path(), line);
        // The pages leave out the note that the budget cut a test short.
        let paragraphs = done.stdout.split_inclusive("\n\n").filter(|it| !it.starts_with("note: `--budget`"));
        let [shown, printed] = [shown, &String::from_iter(paragraphs)].map(normalised);
        let is_right =
            done.code != 2 && matches(&Vec::from_iter(shown.lines()), &Vec::from_iter(printed.lines()));
        assert!(is_right, "{}: `{line}` prints\n{printed}{}", page.display(), done.stderr);
    }
    commands.len()
}

#[test]
fn the_books_commands_print_what_it_shows() {
    let pages = fs::read_dir(root("book/src")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([root("README.md")]);
    assert!(pages.map(|page| check_page(&page)).sum::<usize>() >= 10);
}
