//! What rustdoc prints for `--output-format=doctest`: each doctest's name, attributes and code.

use ndwasm_model::Triple;
use serde::Deserialize;
use std::collections::HashMap;

/// The version of that output which these types describe.
const FORMAT: u32 = 2;

/// The machine that the Linux target stands for.
const USUAL_LINUX: &str = "x86_64-unknown-linux-gnu";

#[derive(Deserialize)]
pub struct Doctest {
    pub name: String,
    /// Its item, and its place among that item's doctests. So it stays the same when lines are added above.
    #[serde(skip)]
    pub lasting_name: String,
    /// rustdoc's idea of where the code block opens.
    pub file: String,
    pub line: usize,
    #[serde(rename = "doctest_attributes")]
    pub attributes: Attributes,
    /// One line for each in the comment, with hidden lines shown.
    pub original_code: String,
    /// `None` if it does not parse.
    #[serde(rename = "doctest_code")]
    pub parts: Option<Parts>,
}

#[derive(Deserialize)]
pub struct Attributes {
    ignore: Ignore,
    pub should_panic: bool,
    pub no_run: bool,
    pub compile_fail: bool,
    pub test_harness: bool,
    pub standalone_crate: bool,
    pub edition: Option<String>,
}

#[derive(Deserialize)]
enum Ignore {
    All,
    None,
    /// On the targets whose names contain one of these.
    Some(Vec<String>),
}

#[derive(Deserialize)]
pub struct Parts {
    /// Crate attributes and `extern crate` items, both the doctest's own and those that rustdoc adds.
    pub crate_level: String,
    /// The rest of the doctest.
    pub code: String,
    /// Set if that needs a `main` round it.
    pub wrapper: Option<Wrapper>,
}

#[derive(Deserialize)]
pub struct Wrapper {
    pub returns_result: bool,
}

impl Attributes {
    /// Why it is ignored on `triple`, if it is. A plain `ignore` has an empty reason.
    pub fn ignored_on(&self, triple: Triple) -> Option<String> {
        let applies = |part: &&String| {
            triple.name().contains(*part) || (triple == Triple::Linux && USUAL_LINUX.contains(*part))
        };
        match &self.ignore {
            Ignore::All => Some(String::new()),
            Ignore::None => None,
            Ignore::Some(parts) => {
                parts.iter().find(applies).map(|part| format!("it is marked `ignore-{part}`"))
            }
        }
    }
}

/// The doctests in rustdoc's output, sorted by name. A macro can give several the same name, and all but the first of
/// those get a number.
pub fn parse(output: &[u8]) -> Result<Vec<Doctest>, String> {
    #[derive(Deserialize)]
    struct Output {
        format_version: u32,
        doctests: serde_json::Value,
    }
    let unknown =
        |what: String| format!("this rustdoc lists doctests in a form that ndwasm does not know ({what})");
    let output: Output = serde_json::from_slice(output).map_err(|error| unknown(error.to_string()))?;
    if output.format_version != FORMAT {
        return Err(unknown(format!("version {}", output.format_version)));
    }
    let mut doctests = Vec::<Doctest>::deserialize(output.doctests).map_err(|it| unknown(it.to_string()))?;
    let mut counts = HashMap::new();
    let mut count = |text: &str| *counts.entry(text.to_owned()).and_modify(|count| *count += 1).or_insert(1);
    for doctest in &mut doctests {
        let item = doctest.name.rsplit_once("(line ").map_or("", |(item, _)| item);
        doctest.lasting_name = format!("{item}#{}", count(item));
        if let number @ 2.. = count(&doctest.name) {
            doctest.name += &format!(" #{number}");
        }
    }
    doctests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(doctests)
}
