//! Turns the audited functions of all modules into one report.

use super::frame::frame;
use crate::engine::audit::{self, Audited};
use crate::report::{Assumption, Audit, AuditedFunction, FORMAT, Factor, Frame, Hop, Route};
use crate::wasm::Remark;
use std::collections::BTreeMap;

fn routes(paths: &BTreeMap<Factor, audit::CallPath>) -> BTreeMap<Factor, Route> {
    let hop = |line: &audit::CallLine| Hop { frame: frame(&line.frame), assumed: line.is_guess };
    let route = |path: &audit::CallPath| Route {
        lines: path.lines.iter().map(hop).collect(),
        source: path.source.clone(),
    };
    paths.iter().map(|(factor, path)| (*factor, route(path))).collect()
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
            let Frame { file, line, .. } = frame(audited.frame);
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
}
