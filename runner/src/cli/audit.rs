//! `audit`: without running, which functions can reach a source of nondeterminism.

use super::Error;
use super::call::Call;
use super::modules::ModuleFiles;
use super::output::Output;
use super::selection::Selection;
use crate::engine::audit::audit;
use crate::report::Audit;
use crate::wasm::graph::Graph;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;
use wildmatch::WildMatch;

#[derive(clap::Args)]
pub struct Args {
    /// Test binaries or commands [default: the tests of this Cargo package]
    #[arg(value_name = "WASM")]
    files: Vec<PathBuf>,
    /// The functions whose path matches must be deterministic too. `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    deterministic: Vec<String>,
    /// A variable that is an input, so that reading it is no source
    #[arg(long, value_name = "K[=V]", help_heading = "Declared inputs")]
    env: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    selection: Selection,
}

pub fn execute(call: &Call) -> Result<u8, Error> {
    let mut args: Args = call.options(&[])?;
    args.output.prepare()?;
    args.selection.is_for_audit = true;
    let sources = ModuleFiles::find(&args.files, &args.selection)?.require_some()?;
    super::protect::outputs(call, Some(&sources))?;
    let start = Instant::now();
    let graphs: Vec<Graph> =
        sources.list.par_iter().map(|source| source.graph()).collect::<Result<_, _>>()?;
    let declared = Vec::from_iter(args.env.iter().filter_map(|it| it.split('=').next()).map(str::to_owned));
    let audited: Vec<_> = graphs.par_iter().flat_map_iter(|graph| audit(graph, &declared)).collect();

    let mut notes = Vec::new();
    let patterns = Vec::from_iter(args.deterministic.iter().map(|pattern| WildMatch::new(pattern)));
    for (text, pattern) in args.deterministic.iter().zip(&patterns) {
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
    report.notes.extend(super::accepted::accept_targets(call, &mut report.unbuilt));
    args.output.write(&report, |report| report.human(start.elapsed().as_secs_f64()))?;
    Ok(report.exit_code() as u8)
}
