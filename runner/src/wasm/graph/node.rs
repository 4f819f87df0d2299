//! The nodes and edges of the graph.

use crate::wasm::module::role::Role;
use crate::wasm::module::source::symbols::Frame;
use crate::wasm::runtimes::sdk::markers::Remark;
use ndwasm_kernel::trace::event::CodeAddress;

/// A function, by its index, or after all those a piece of data.
#[derive(Default)]
pub struct Node {
    /// A function's path. Data has none.
    pub name: String,
    pub role: Role,
    pub edges: Vec<Edge>,
    /// Where it starts, if it is the user's.
    pub own: Option<Frame>,
    /// Its calls of what it was handed.
    pub indirect: Vec<Indirect>,
    /// The type of a function, and the ways in which its address is taken: at an offset of a vtable, or
    /// as a plain pointer.
    pub signature: String,
    pub handles: Vec<Option<u32>>,
    pub is_mutable: bool,
    /// Its `#[deterministic]`, if it has one.
    pub mark: Option<Remark>,
}

pub struct Edge {
    pub to: usize,
    pub at: Option<CodeAddress>,
    /// For a call that reads a variable, its name if that is a literal.
    pub variable: Option<String>,
}

/// A call through a pointer.
pub struct Indirect {
    pub at: CodeAddress,
    pub signature: String,
    /// Where in its table the callee was found, if it may be a vtable.
    pub offset: Option<u32>,
}
