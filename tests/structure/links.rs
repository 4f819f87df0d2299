//! Each link in the book and the README leads to a file, and to a heading in it. mdBook checks neither.

use std::fs;
use std::path::Path;

/// The lines of a page that lie outside its code blocks.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

/// The anchor that mdBook and GitHub give this line, if it is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(title.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let file = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    file.exists()
        && (heading.is_empty() || prose(&file).iter().filter_map(|it| anchor(it)).any(|it| it == heading))
}

#[test]
fn no_link_is_broken() {
    // Cargo runs a test in its package's directory.
    let book = fs::read_dir("../../book/src").unwrap().map(|entry| entry.unwrap().path());
    let pages = book.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages.chain(["../../README.md".into()]) {
        let text = prose(&page).join("\n");
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            checked += 1;
            if !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}
