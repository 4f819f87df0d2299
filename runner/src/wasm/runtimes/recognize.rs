//! The list of runtimes, and how they are looked for in a module.

use super::definition::Definition;
use super::{go, libc, rust, sdk};
use crate::wasm::instrument::hook::Hooks;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::module::features::Features;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::source::symbols::Symbols;
use crate::wasm::runtime::Runtime;
use crate::wasm::type_map::TypeMap;
use std::sync::LazyLock;

/// Those that stand alone come first.
const ALL: &[Definition] = &[go::DEFINITION, rust::DEFINITION, libc::DEFINITION, sdk::DEFINITION];

pub static HOOKS: LazyLock<Hooks> = LazyLock::new(|| {
    let mut hooks = Hooks::default();
    ALL.iter().for_each(|definition| (definition.hooks)(&mut hooks));
    hooks
});

/// What was found in one module.
pub struct Analysis {
    pub plan: Plan,
    pub features: Features,
    pub runtimes: Vec<Box<dyn Runtime>>,
    /// What the hooks have found out about it, each under a type of its own.
    pub facts: TypeMap,
}

/// With `symbols`, hooks can also be found by debug information, and `symbols` gets a runtime's own line table.
pub fn analyze(parsed: &ParsedModule, symbols: Option<&mut Symbols>) -> Analysis {
    let module = FunctionIndex::new(parsed, symbols.as_deref());
    let mut plan = Plan::with_hooks(&HOOKS, &module);
    let mut features = Features {
        system: parsed.system(),
        width: parsed.width(),
        threads: parsed.shares_memory(),
        unwinds: parsed.has_exceptions(),
        ..Features::default()
    };
    let mut runtimes = Vec::new();
    for definition in ALL {
        let Some(runtime) = (definition.recognize)(&module, &mut plan, &mut features) else { continue };
        runtimes.push(runtime);
        if definition.stands_alone {
            break;
        }
    }
    let (functions, facts) = module.finish();
    plan.functions = functions;
    if let Some(symbols) = symbols {
        symbols.line_table = runtimes.iter().find_map(|runtime| runtime.line_table());
    }
    Analysis { plan, features, runtimes, facts }
}

/// The endings of the source files of all languages, without their dots.
pub fn source_endings() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|definition| definition.source_endings).copied()
}

/// The names of the files that describe a project, such as manifests and lock files.
pub fn project_files() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|definition| definition.project_files).copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn no_two_hooks_and_no_two_host_functions_share_a_name() {
        assert_eq!(BTreeSet::from_iter(HOOKS.all.iter().map(|hook| hook.name)).len(), HOOKS.all.len());
        let functions = &HOOKS.host_functions;
        assert_eq!(
            BTreeSet::from_iter(functions.iter().map(|function| function.name)).len(),
            functions.len()
        );
    }
}
