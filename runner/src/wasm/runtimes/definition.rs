//! What the directory of a runtime provides.

use crate::wasm::instrument::hook::Hooks;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::module::features::Features;
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::runtime::Runtime;

pub struct Definition {
    /// Declares its hooks. That is done once, for all modules.
    pub hooks: fn(&mut Hooks),
    /// Looks for it in a module, whose functions have their hooks by now, and adds to the plan and the features.
    pub recognize: fn(&FunctionIndex, &mut Plan, &mut Features) -> Option<Box<dyn Runtime>>,
    /// Whether a module that has it has no other runtime.
    pub stands_alone: bool,
    /// The endings of its source files, and the names of the files that describe a project.
    pub source_endings: &'static [&'static str],
    pub project_files: &'static [&'static str],
}
