//! `audit`: without running, which functions can reach a source of nondeterminism.

use crate::cargo::Request;
use crate::engine::audit::audit;
use crate::engine::session::accepted::accept_targets;
use crate::engine::session::config::file::Config;
use crate::engine::session::config::settings::CargoSettings;
use crate::engine::session::error::Error;
use crate::engine::session::loading::modules::ModuleFiles;
use crate::report::Audit;
use crate::wasm::graph::Graph;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::PathBuf;
use wildmatch::WildMatch;

pub struct AuditOptions {
    /// Patterns for the functions that must be deterministic, besides those that are marked so.
    pub deterministic: Vec<String>,
    /// The names of the environment variables that are inputs.
    pub declared: Vec<String>,
}

/// The named files or else the selected targets, built so that their calls can be followed.
pub fn modules_to_audit(
    files: &[PathBuf],
    cargo: &CargoSettings,
    cache: Option<PathBuf>,
) -> Result<ModuleFiles, Error> {
    let request = Request { unwind: false, is_for_audit: true, ..cargo.request(cache) };
    ModuleFiles::requested(files, request, cargo.in_package.as_deref())?.require_some()
}

pub fn audit_modules(config: &Config, sources: &ModuleFiles, options: &AuditOptions) -> Result<Audit, Error> {
    let graphs: Vec<Graph> =
        sources.list.par_iter().map(|source| source.graph()).collect::<Result<_, _>>()?;
    let audited: Vec<_> = graphs.par_iter().flat_map_iter(|graph| audit(graph, &options.declared)).collect();

    let mut notes = Vec::new();
    let patterns = Vec::from_iter(options.deterministic.iter().map(|pattern| WildMatch::new(pattern)));
    for (text, pattern) in options.deterministic.iter().zip(&patterns) {
        if !audited.iter().any(|function| pattern.matches(&function.node.name)) {
            let cause = format!("no function matches the `deterministic` pattern `{text}`");
            return Err(Error::usage(cause, "a path starts with its crate, as in `my_crate::report::*`"));
        }
    }
    let seen =
        BTreeSet::from_iter(graphs.iter().flat_map(|it| &it.nodes).filter_map(|node| node.mark.as_ref()));
    let missed =
        BTreeSet::from_iter(graphs.iter().flat_map(|it| &it.marks).filter(|mark| !seen.contains(mark)));
    notes.extend(missed.into_iter().map(|mark| {
        format!(
            "`{}` at {}:{} is `#[deterministic]`, and was not checked: it has no code until a test calls it",
            mark.text, mark.file, mark.line
        )
    }));
    for (source, graph) in sources.list.iter().zip(&graphs) {
        notes.extend(graph.gaps.iter().map(|gap| format!("{}: {gap}", source.name)));
    }

    let functions = audited.into_iter().map(|function| {
        let is_ruled =
            function.node.mark.is_some() || patterns.iter().any(|it| it.matches(&function.node.name));
        (function, is_ruled)
    });
    let mut report = Audit::of(functions, graphs.iter().flat_map(|graph| graph.ways_out.clone()).collect());
    (report.notes, report.unbuilt) = (notes, sources.unbuilt());
    report.notes.extend(accept_targets(config, &mut report.unbuilt));
    Ok(report)
}
