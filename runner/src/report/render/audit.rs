//! The report of `audit`, for a terminal.

use super::human;
use crate::report::text::inline;
use crate::report::{Audit, AuditedFunction, Factor, Hop, Route};
use annotate_snippets::{Group, Level};
use ndwasm_model::units::count;
use std::fmt::Write;

impl Route {
    fn words(&self) -> Vec<String> {
        let line = |hop: &Hop| {
            let place =
                hop.frame.file.as_ref().zip(hop.frame.line).map(|(file, line)| format!("{file}:{line}"));
            place.or(hop.frame.function.clone()).unwrap_or_default()
                + if hop.assumed { " (assumed)" } else { "" }
        };
        let mut words = Vec::from_iter(self.lines.iter().map(line));
        words.dedup();
        words.into_iter().chain([self.source.clone()]).collect()
    }
}

impl Audit {
    pub(crate) fn human(&self, seconds: f64) -> String {
        let mut out = String::new();
        let reaching = || self.functions.iter().filter(|function| !function.reaches.is_empty());
        for function in reaching() {
            _ = writeln!(out, "{}", inline(&function.name));
            for (factor, route) in &function.paths {
                _ = writeln!(out, "  {:8}  {}", factor.name(), inline(&route.words().join(" -> ")));
            }
        }
        out += if out.is_empty() { "" } else { "\n" };
        let mut notes = self.notes.clone();
        notes.extend(
            self.unbuilt
                .iter()
                .filter(|it| !it.is_fatal())
                .map(|it| format!("left out `{}`, which did not build: {}", it.module, it.reason)),
        );
        notes.extend(
            self.assumptions.iter().map(|it| {
                format!("{}:{} takes a value to be deterministic: {}", it.file, it.line, it.reason)
            }),
        );
        out += &(human::paragraphs(&notes) + &human::unbuilt(&self.unbuilt));
        let broken = || self.functions.iter().filter(|function| !function.violations.is_empty());
        for function in broken() {
            out.extend(function.violations.iter().map(|(factor, route)| violation(function, *factor, route)));
        }
        let ruled = self.functions.iter().filter(|function| function.deterministic).count();
        let rule = if ruled > 0 {
            format!("; {ruled} must be deterministic, of which {} can leak one", broken().count())
        } else {
            String::new()
        };
        out + &format!(
            "{} in {seconds:.1} s: {} can reach a source{rule}\n",
            count(self.functions.len() as u64, "function"),
            reaching().count()
        )
    }
}

fn violation(function: &AuditedFunction, factor: Factor, route: &Route) -> String {
    let title = inline(&format!("`{}` must be deterministic, and reaches `{factor}`", function.name));
    let mut group =
        human::with(Group::with_title(Level::ERROR.primary_title(title)), "path", &route.words().join("\n"));
    if route.is_assumed() {
        group = human::with(
            group,
            "note",
            "the line marked `assumed` calls what it was handed, and the next function would fit",
        );
    }
    let advice = match factor {
        Factor::Hash => "use a `BTreeMap` or `BTreeSet`, or `sources::hash_map()` and `sources::hash_set()`",
        Factor::Env => "pass the value in, declare the variable with `--env`, or use `sources::var`",
        Factor::Fs => "pass the value in, or use `sources::read_dir`",
        _ => "pass the value in, or get it as a `NonDet` from `ndwasm_guest::sources`",
    };
    human::paragraph(human::with(group, "help", advice))
}
