//! The report of `audit`, and its words.

use super::render::human;
use super::text::inline;
use super::{ExitCode, FORMAT, Factor, Frame, Unbuilt, describe};
use crate::engine::audit;
use crate::engine::audit::Audited;
use crate::wasm::Remark;
use annotate_snippets::{Group, Level};
use ndwasm_model::units::count;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::Write;

/// What `audit` found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Audit {
    /// Always [`FORMAT`].
    pub format: u32,
    /// The user's own functions, tests included, by name.
    pub functions: Vec<AuditedFunction>,
    /// Each use of `assume_deterministic!`.
    pub assumptions: Vec<Assumption>,
    /// The selected Cargo targets that do not build for WebAssembly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unbuilt: Vec<Unbuilt>,
    /// What ndwasm could not see, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// One of the user's functions, with all its closures and generic copies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AuditedFunction {
    /// Its path, which starts with its crate.
    pub name: String,
    /// Where it starts.
    pub file: Option<String>,
    /// Counted from one.
    pub line: Option<u32>,
    /// The factors that it can reach.
    pub reaches: Vec<Factor>,
    /// A shortest path to each of them.
    pub paths: BTreeMap<Factor, Route>,
    /// Whether it must be deterministic, by its attribute or by a pattern.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deterministic: bool,
    /// If so, a path to each factor that it reaches past the qualifier types and the declared inputs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub violations: BTreeMap<Factor, Route>,
}

/// A way from a function to a source of nondeterminism.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Route {
    /// A line in each of the user's functions on the way, outermost first.
    pub lines: Vec<Hop>,
    /// The function of std or of a dependency that they come to.
    pub source: String,
}

/// One line of a [`Route`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hop {
    /// Where it is.
    #[serde(flatten)]
    pub frame: Frame,
    /// Whether it calls what it was handed, and the next function is only one that would fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assumed: bool,
}

/// A use of `assume_deterministic!`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Assumption {
    /// As the compiler was given it.
    pub file: String,
    /// Counted from one.
    pub line: u32,
    /// What its author wrote.
    pub reason: String,
}

fn routes(paths: &BTreeMap<Factor, audit::Path>) -> BTreeMap<Factor, Route> {
    let hop = |(frame, assumed): &(_, bool)| Hop { frame: describe::frame(frame), assumed: *assumed };
    let route = |path: &audit::Path| Route {
        lines: path.lines.iter().map(hop).collect(),
        source: path.source.clone(),
    };
    paths.iter().map(|(factor, path)| (*factor, route(path))).collect()
}

impl Route {
    fn cost(&self) -> (bool, usize) {
        (self.lines.iter().any(|hop| hop.assumed), self.lines.len())
    }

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

fn merge(into: &mut BTreeMap<Factor, Route>, more: BTreeMap<Factor, Route>) {
    for (factor, route) in more {
        if into.get(&factor).is_none_or(|known| route.cost() < known.cost()) {
            into.insert(factor, route);
        }
    }
}

impl Audit {
    /// `functions` are those of all modules, each with whether it must be deterministic.
    pub(crate) fn of<'a>(
        functions: impl Iterator<Item = (Audited<'a>, bool)>,
        ways_out: Vec<Remark>,
    ) -> Audit {
        let mut merged = BTreeMap::new();
        for (audited, deterministic) in functions {
            let Frame { file, line, .. } = describe::frame(audited.frame);
            let name = audited.node.name.trim_end_matches("::{closure}").to_owned();
            let (reaches, paths, violations) = Default::default();
            let blank = AuditedFunction { name, file, line, reaches, paths, deterministic, violations };
            let function = merged.entry((blank.name.clone(), blank.file.clone(), line)).or_insert(blank);
            merge(&mut function.paths, routes(&audited.reaches));
            merge(
                &mut function.violations,
                if deterministic { routes(&audited.leaks) } else { BTreeMap::new() },
            );
            function.reaches = function.paths.keys().copied().collect();
        }
        let mut assumptions = Vec::from_iter(ways_out.into_iter().map(|it| Assumption {
            file: it.file,
            line: it.line,
            reason: it.text,
        }));
        assumptions.sort();
        assumptions.dedup();
        Audit {
            format: FORMAT,
            functions: merged.into_values().collect(),
            assumptions,
            unbuilt: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The exit code of `audit`.
    pub fn exit_code(&self) -> ExitCode {
        match &self.functions[..] {
            [] => ExitCode::NothingChecked,
            all if all.iter().any(|function| !function.violations.is_empty()) => ExitCode::Flaky,
            _ if self.unbuilt.iter().any(Unbuilt::is_fatal) => ExitCode::NothingChecked,
            _ => ExitCode::Success,
        }
    }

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
    if route.cost().0 {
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
